package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.Post;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * Posted operations, numbered from 0.
 *
 * <p>Invariant: {@code freed <= reported <= done <= issued <= posted <= freed + depth}.
 */
final class SendQueue {
    private final @Nullable Operation[] ring;
    private final int depth;
    private long posted;
    private long issued;
    private long done;
    private long reported;
    private long freed;

    SendQueue(int depth) {
        this.depth = depth;
        ring = new Operation[Integer.highestOneBit(Math.max(1, 2 * depth - 1))];
    }

    boolean isFull() {
        return posted - freed >= depth;
    }

    /** The entry to fill in. It counts once it is {@linkplain #commit committed}. */
    Operation prepare(long id, int flags) {
        Operation next = get(posted);
        next.id = id;
        next.flags = flags;
        next.fault = null;
        return next;
    }

    void commit() {
        posted++;
    }

    Operation get(long number) {
        int slot = (int) number & (ring.length - 1);
        Operation operation = ring[slot];
        if (operation == null) {
            operation = new Operation();
            ring[slot] = operation;
        }
        return operation;
    }

    boolean hasUnissued() {
        return issued < posted;
    }

    /** The number of the next operation to go to the peer. */
    long issued() {
        return issued;
    }

    void onIssued() {
        issued++;
    }

    /** The number of the oldest operation that is not known to have succeeded. */
    long done() {
        return done;
    }

    void succeedBefore(long number) {
        done = Math.max(done, number);
    }

    boolean hasSuccesses() {
        return reported < done;
    }

    /** How many operations the handler has yet to hear of. */
    int unreported() {
        return (int) (posted - reported);
    }

    void reportSuccess(WorkHandler handler) {
        Operation operation = retire();
        if (operation.has(Post.SIGNALLED)) {
            freed = reported;
            handler.onSent(operation.id);
        }
    }

    /** Fails the oldest operation. Every success has been reported, and nothing will be issued again. */
    void reportFailure(WorkHandler handler, Status status) {
        Operation operation = retire();
        freed = reported;
        done = reported;
        issued = Math.max(issued, reported);
        handler.onSendFailed(operation.id, status);
    }

    /** Lets go of the buffers of operations that will never be reported. */
    void discard() {
        for (long number = reported; number < posted; number++) {
            get(number).buffer = MemorySegment.NULL;
        }
    }

    private Operation retire() {
        Operation operation = get(reported++);
        operation.buffer = MemorySegment.NULL;
        return operation;
    }
}
