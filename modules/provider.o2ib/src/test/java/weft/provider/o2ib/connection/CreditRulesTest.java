package weft.provider.o2ib.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.wire.O2ibWire.VERSION_1;
import static weft.provider.o2ib.wire.O2ibWire.VERSION_2;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.provider.o2ib.wire.Composer;

/** The rules for credits and NOOPs, one scenario each, against a scripted peer. */
class CreditRulesTest {
    private Scene scene;

    @AfterEach
    void close() {
        scene.close();
    }

    /** Leaves one credit, and one IMMEDIATE waiting. */
    private void runDownToTheLastCredit() throws IOException {
        scene = new Scene(VERSION_1);
        scene.send(8, 4);
        assertThat(scene.sent()).hasSize(7);
    }

    /** Leaves every send slot in use, and 5 credits. */
    private void fillTheSendSlots() throws IOException {
        scene = new Scene(VERSION_1);
        scene.pair.holdingCompletions = true;
        scene.send(7, 4);
        scene.receive(scene.peer.immediate(5));
        scene.send(1, 4);
        assertThat(scene.sent()).hasSize(8);
        assertThat(scene.books()).isEqualTo("c=5 o=0");
    }

    private void freeTheSendSlots() throws IOException {
        scene.pair.holdingCompletions = false;
        scene.pump();
    }

    @Test
    void aNoopPassesAWaitingMessage() throws IOException {
        runDownToTheLastCredit();
        scene.consume(6);
        assertThat(scene.sent()).isEmpty();

        scene.consume(1);

        assertThat(scene.sent()).containsExactly("NOOP[7]");
        assertThat(scene.books()).isEqualTo("c=0 o=0");
    }

    @Test
    void version2SendsANoopWithoutACreditPastAWaitingMessage() throws IOException {
        scene = new Scene(VERSION_2);
        scene.send(9, 4);
        assertThat(scene.sent()).hasSize(8);
        scene.consume(3);
        assertThat(scene.sent()).isEmpty();

        scene.consume(1);

        assertThat(scene.sent()).containsExactly("NOOP[4]");
        assertThat(scene.books()).isEqualTo("c=0 o=0");
    }

    @Test
    void anAnswerNeedsNoCreditAndPassesAWaitingMessage() throws IOException {
        runDownToTheLastCredit();
        scene.consume(7);
        scene.sent();

        scene.receive(scene.peer.getRequest(8192, 6, Composer.sink(8192)));

        assertThat(scene.sent()).containsExactly("GET_DONE[1]");
        assertThat(scene.lastSent().status()).isEqualTo(-61);
        assertThat(scene.books()).isEqualTo("c=0 o=0");
    }

    @Test
    void answersLeaveBeforeOrdinaryMessagesThatHaveCredits() throws IOException {
        fillTheSendSlots();
        scene.send(1, 4);
        scene.receive(scene.peer.putRequest(scene.peer.put(8192), 5));

        freeTheSendSlots();

        assertThat(scene.sent()).containsExactly("PUT_NAK[1]", "IMMEDIATE[0]");
    }

    @Test
    void version1KeepsItsLastCreditFromAMessageThatCouldReturnSome() throws IOException {
        runDownToTheLastCredit();

        scene.consume(3);

        assertThat(scene.sent()).isEmpty();
        assertThat(scene.connection.sendNow(scene.own.put(0), MemorySegment.NULL, 0))
                .isFalse();
        assertThat(scene.books()).isEqualTo("c=1 o=3");
    }

    @Test
    void aKeepaliveTakesTheLastCreditOnlyWithCreditsAboard() throws IOException {
        runDownToTheLastCredit();
        scene.connection.keepAlive();
        scene.pump();
        assertThat(scene.sent()).isEmpty();

        scene.consume(1);

        assertThat(scene.sent()).containsExactly("NOOP[1]");
    }

    @Test
    void aMessageThatCanLeaveCarriesTheCreditsInPlaceOfANoop() throws IOException {
        fillTheSendSlots();
        scene.send(1, 4);
        scene.consume(7);

        freeTheSendSlots();

        assertThat(scene.sent()).containsExactly("IMMEDIATE[7]");
    }

    @ParameterizedTest
    @CsvSource({"0x11, 1, 2", "0x12, 0, 0"})
    void theCreditOfANoopIsReturnedOnce(int version, int owedAfterOne, int owedAfterTwo) throws IOException {
        scene = new Scene(version);
        scene.send(3, 4);

        scene.receive(scene.peer.noop(3));
        assertThat(scene.books()).isEqualTo("c=8 o=" + owedAfterOne);
        scene.receive(scene.peer.noop(0));
        assertThat(scene.books()).isEqualTo("c=8 o=" + owedAfterTwo);
    }

    @Test
    void aNoopWhoseCreditsAnAnswerHasCarriedIsDropped() throws IOException {
        fillTheSendSlots();
        scene.consume(7);
        assertThat(scene.detail("pending")).contains("NOOP 1");
        scene.receive(scene.peer.putRequest(scene.peer.put(8192), 5));

        freeTheSendSlots();

        assertThat(scene.sent()).containsExactly("PUT_NAK[8]");
        assertThat(scene.books()).isEqualTo("c=5 o=0");
        assertThat(scene.detail("pending")).isEmpty();
    }

    @Test
    void version2HasAtMostTwoNoopsOnTheirWay() throws IOException {
        scene = new Scene(VERSION_2);
        scene.pair.holdingCompletions = true;
        scene.consume(12);
        assertThat(scene.sent()).containsExactly("NOOP[4]", "NOOP[4]");

        freeTheSendSlots();

        assertThat(scene.sent()).containsExactly("NOOP[4]");
    }

    @Test
    void aKeepaliveIsDueAfterTheLastSendAndNotBefore() throws IOException {
        scene = new Scene(VERSION_2);
        scene.pass(Duration.ofSeconds(60));
        scene.send(1, 4);
        scene.sent();

        scene.pass(Duration.ofSeconds(99));
        assertThat(scene.sent()).isEmpty();
        scene.pass(Duration.ofSeconds(8));
        assertThat(scene.sent()).containsExactly("NOOP[0]");
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 255})
    void returningMoreCreditsThanExistIsAProtocolError(int returned) throws IOException {
        scene = new Scene(VERSION_1);
        scene.send(2, 4);
        scene.receive(scene.peer.noop(2));
        assertThat(scene.books()).startsWith("c=8");
        scene.send(2, 4);

        assertThatThrownBy(() -> scene.receive(scene.peer.noop(returned)))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(returned + " credits");
    }

    @Test
    void sendingWithoutACreditIsAProtocolError() throws IOException {
        scene = new Scene(VERSION_2);
        scene.holding = true;
        scene.consume(8);

        assertThatThrownBy(() -> scene.consume(1)).hasMessageContaining("without having a credit");
    }
}
