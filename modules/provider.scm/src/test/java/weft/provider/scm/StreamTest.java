package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.sim.Personality;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Listener;

/** Streams on scm's messages. */
class StreamTest {
    // A piece more than the sender's buffers hold, small enough to go inline once they have emptied.
    private static final int LENGTH = 16 * 65536 + 10;

    @ParameterizedTest
    @EnumSource(names = {"SOFTWARE", "INFINIBAND"})
    void theInlineTailOfAQueuedSendLeavesWithoutAnotherCall(Personality personality) throws IOException {
        try (Scene scene = new Scene(1, personality)) {
            EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM);
            Listener listener = scene.listen(options);
            Endpoint client = scene.client.connect(Scene.SERVER, options);
            Endpoint server = listener.await(Scene.SECOND).accept(scene.server.queue());
            client.awaitConnected();
            MemorySegment sent = Scene.bytes(LENGTH);
            assertThat(client.send(sent, 0, LENGTH, 1)).isTrue();

            MemorySegment arrived = MemorySegment.ofArray(new byte[LENGTH]);
            for (int done = 0; done < LENGTH; ) {
                int count = server.stream().readWithin(arrived, done, LENGTH - done, Scene.SECOND.toNanos());
                assertThat(count).as("bytes after the first %d", done).isPositive();
                done += count;
            }
            assertThat(arrived.mismatch(sent)).isEqualTo(-1);
        }
    }
}
