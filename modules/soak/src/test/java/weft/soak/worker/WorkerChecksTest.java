package weft.soak.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerRole;

/** Each of a worker's checks passes what is right and finds what is not. */
class WorkerChecksTest {
    private final MemorySegment stream = MemorySegment.ofArray(new byte[4000]);
    private final CheckedPieces outgoing = new CheckedPieces(1, 1000);
    private final int first = outgoing.make(stream, 0, false);
    private final int total = first + outgoing.make(stream, first, true);
    private final CheckedPieces incoming = new CheckedPieces(1, 1000);

    private static void assertFinds(String kind, ThrowingCallable action) {
        assertThatThrownBy(action).isInstanceOf(SoakViolation.class).hasMessageStartingWith(kind);
    }

    @Test
    void aStreamMayEndAfterItsLastByteAndNowhereElse() {
        for (int at = 0; at < total; at++) {
            assertFinds("clean end", incoming::checkEnd);
            incoming.checkBytes(stream, at, 1);
        }
        incoming.checkEnd();
        assertFinds("doubled byte", () -> incoming.checkBytes(stream, total - 1, 1));
    }

    @Test
    void everyByteIsChecked() {
        for (int at = 0; at < total; at++) {
            MemorySegment damaged = MemorySegment.ofArray(stream.toArray(JAVA_BYTE));
            damaged.set(JAVA_BYTE, at, (byte) (stream.get(JAVA_BYTE, at) ^ 1));
            assertFinds("wrong", () -> new CheckedPieces(1, 1000).checkBytes(damaged, 0, total));
        }
    }

    @Test
    void aMessageIsNeitherSplitNorJoinedNorLost() {
        assertFinds("wrong length", () -> new CheckedPieces(1, 1000).checkMessage(stream, 0, first - 1));
        assertFinds("wrong length", () -> new CheckedPieces(1, 1000).checkMessage(stream, 0, total));
        assertFinds("wrong", () -> new CheckedPieces(1, 1000).checkMessage(stream, first, total - first));
        incoming.checkMessage(stream, 0, first);
        assertFinds("wrong", () -> incoming.checkMessage(stream, 0, first));
    }

    @Test
    void aGreetingIsChecked() {
        var script = new ConversationScript(5, 6, WorkerRole.MORTAL, true);
        byte[] greeting = script.encode();
        assertThat(ConversationScript.decode(greeting)).isEqualTo(script);
        greeting[9] ^= 1;
        assertFinds("wrong byte", () -> ConversationScript.decode(greeting));
    }

    @Test
    void anOperationCompletesOnceAndInOrder() {
        var ledger = new CompletionChecker("send");
        ledger.onPosted();
        ledger.onPosted();
        assertFinds("never completed", () -> ledger.onCompleted(1));
        ledger.onCompleted(0);
        assertFinds("completed twice", () -> ledger.onCompleted(0));
    }
}
