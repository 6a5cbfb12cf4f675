package weft.provider.o2ib.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.o2ib.wire.MessageType.IMMEDIATE;

import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;

class CreditSearchTest {
    /**
     * The first o2iblnd. Its NOOPs joined the ordinary queue only when that was empty, and so stood at its head: the
     * same place as the head of a queue of their own.
     */
    private static final class OldRules extends Credits {
        OldRules(int depth) {
            super(O2ibWire.VERSION_1, depth);
        }

        @Override
        boolean nothingElseCanLeave() {
            return ordinaryQueued == 0;
        }

        @Override
        boolean deservesLastCredit(TransferList lane) {
            return owed > 0;
        }
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            0x11, 3, IMMEDIATE NOOP
            0x11, 4, IMMEDIATE
            0x11, 3, GET_REQ
            0x12, 1, IMMEDIATE NOOP
            0x12, 1, IMMEDIATE PUT_REQ
            0x12, 3, IMMEDIATE
            """)
    void noStateIsStuckAndNoCreditIsLost(int version, int depth, String traffic) throws IOException {
        MessageType[] types =
                Stream.of(traffic.split(" ")).map(MessageType::valueOf).toArray(MessageType[]::new);

        // A holder's every step is also open to a side that always consumes, but only a holder can get stuck.
        CreditSearch search = new CreditSearch(() -> new Credits(version, depth), true, types);

        IO.println(
                "version " + O2ibWire.ordinal(version) + ", depth " + depth + ", " + traffic + ": " + search.states());
        assertThat(search.stuck()).isZero();
        assertThat(search.comesToRest()).isTrue();
    }

    @ParameterizedTest
    @Timeout(600)
    @EnabledIfSystemProperty(named = "weft.o2ib.deep", matches = "true", disabledReason = "CI's o2ib step runs it")
    @CsvSource(textBlock = """
            0x11, 4, IMMEDIATE NOOP
            0x11, 5, IMMEDIATE
            0x11, 3, PUT_REQ
            0x12, 1, IMMEDIATE NOOP PUT_REQ
            0x12, 2, IMMEDIATE NOOP
            0x12, 2, IMMEDIATE PUT_REQ
            0x12, 4, IMMEDIATE
            """)
    void norInLargerModels(int version, int depth, String traffic) throws IOException {
        noStateIsStuckAndNoCreditIsLost(version, depth, traffic);
    }

    @Test
    void theOldRulesPassWhileBothSidesAlwaysConsume() throws IOException {
        assertThat(new CreditSearch(() -> new OldRules(3), false, IMMEDIATE).stuck())
                .isZero();
    }

    @Test
    void theOldRulesDeadlockWithAHolderAsTheManualShows() throws IOException {
        CreditSearch search = new CreditSearch(() -> new OldRules(3), true, IMMEDIATE);

        assertThat(search.stuck()).isPositive();
        assertThat(Files.readString(Manual.path())).contains(String.join("\n", search.trace()));
    }
}
