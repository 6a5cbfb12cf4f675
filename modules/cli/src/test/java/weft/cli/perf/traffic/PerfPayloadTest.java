package weft.cli.perf.traffic;

import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Test;
import weft.cli.perf.traffic.PerfPlan.Op;
import weft.fabric.EndpointKind;

class PerfPayloadTest {
    private static final int SIZE = 1000;

    @Test
    void verifyingCatchesAChangedAShortAndAStaleMessage() throws IOException {
        var plan = new PerfPlan(PerfPlan.Test.RATE, EndpointKind.MESSAGE, Op.SEND, SIZE, 1, 0, 1, false, true);
        var payload = new PerfPayload(plan, MemorySegment.ofArray(new byte[(int) PerfPayload.roomFor(plan)]));
        byte[] bytes = payload.bytes().asSlice(payload.offset(7), SIZE).toArray(ValueLayout.JAVA_BYTE);
        MemorySegment seventh = MemorySegment.ofArray(bytes);

        payload.check(7, seventh, 0, SIZE);
        assertThatIOException().isThrownBy(() -> payload.check(8, seventh, 0, SIZE));
        assertThatIOException().isThrownBy(() -> payload.check(7, seventh, 0, SIZE - 1));
        bytes[500] ^= 1;
        assertThatIOException()
                .isThrownBy(() -> payload.check(7, seventh, 0, SIZE))
                .withMessageContaining("byte 500");
    }
}
