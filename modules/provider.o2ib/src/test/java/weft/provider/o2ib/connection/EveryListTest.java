package weft.provider.o2ib.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.wire.Composer;
import weft.provider.o2ib.wire.O2ibWire;

/** Time-outs, aborts and the report at the close cover each of the five lists. */
class EveryListTest {
    private Scene scene;

    @BeforeEach
    void open() throws IOException {
        scene = new Scene(O2ibWire.VERSION_2, "keepalive=0");
    }

    @AfterEach
    void close() {
        scene.close();
    }

    /** Leaves eight PUT_REQs unanswered, so that no buffer is free for the reply to a ninth. */
    private void useUpTheReserve() throws IOException {
        scene.send(8, 8192);
        scene.receive(scene.peer.noop(8));
    }

    private void putOneIn(TransferList lane) throws IOException {
        scene.pair.refusing = lane != TransferList.ACTIVE;
        switch (lane) {
            case ORDINARY -> scene.send(1, 4);
            case NOOP -> scene.consume(4);
            case RESERVED, ACTIVE -> scene.send(1, 8192);
            case NO_CREDIT -> scene.receive(scene.peer.putRequest(scene.peer.put(8192), 5));
        }
    }

    @ParameterizedTest
    @EnumSource(value = TransferList.class, names = "RESERVED", mode = EnumSource.Mode.EXCLUDE)
    void oneEntryInAListTimesTheConnectionOut(TransferList lane) throws IOException {
        putOneIn(lane);
        scene.pass(Duration.ofSeconds(49));

        assertThat(failureWithin(Duration.ofSeconds(14))).endsWith("(pending: " + lane.label + " 1)");
    }

    /** A request waits there only behind older ones, which time out no later; so this shows that it is named. */
    @Test
    void theReservedQueueIsNamedAtATimeOut() throws IOException {
        useUpTheReserve();
        putOneIn(TransferList.RESERVED);

        assertThat(failureWithin(Duration.ofSeconds(63))).endsWith("(pending: reserved 1, active 8)");
    }

    private String failureWithin(Duration time) {
        try {
            scene.pass(time);
            throw new AssertionError("it is still up");
        } catch (IOException e) {
            FabricException failure = scene.connection.explain(e);
            assertThat(failure.reason()).isEqualTo(Reason.TIMED_OUT);
            return failure.getMessage();
        }
    }

    @Test
    void closingAbortsEveryListOnceAndNamesIt() throws IOException {
        useUpTheReserve();
        for (TransferList lane :
                List.of(TransferList.NOOP, TransferList.NO_CREDIT, TransferList.ORDINARY, TransferList.RESERVED)) {
            putOneIn(lane);
        }
        assertThat(scene.connection.explain(new FabricException(Reason.CLOSED, "closed")))
                .hasMessage("closed (pending: ordinary 1, NOOP 1, reserved 1, no-credit 1, active 8)");

        scene.connection.close();
        scene.connection.close();

        assertThat(scene.outcomes).hasSize(10).containsOnly(TransferListener.ABORTED);
        assertThat(scene.connection.transferCount()).isZero();
    }

    @Test
    void thePutDoneGetsATimeOutOfItsOwn() throws IOException {
        scene.send(1, 8192);
        scene.pass(Duration.ofSeconds(45));
        scene.pair.refusing = true;
        scene.receive(scene.peer.putAck(scene.lastSent().requestCookie(), 9, Composer.sink(8192)));
        scene.pass(Duration.ofSeconds(45));

        assertThat(failureWithin(Duration.ofSeconds(18))).endsWith("(pending: no-credit 1)");
    }
}
