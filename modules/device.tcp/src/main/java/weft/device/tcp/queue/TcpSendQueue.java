package weft.device.tcp.queue;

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
public final class TcpSendQueue {
    private final @Nullable TcpWorkRequest[] ring;
    private final int depth;
    private long posted;
    private long issued;
    private long done;
    private long reported;
    private long freed;

    public TcpSendQueue(int depth) {
        this.depth = depth;
        ring = new TcpWorkRequest[Integer.highestOneBit(Math.max(1, 2 * depth - 1))];
    }

    public boolean isFull() {
        return posted - freed >= depth;
    }

    /** Returns the next entry to fill in, which is posted only when {@linkplain #commit committed}. */
    public TcpWorkRequest prepare(long id, int flags) {
        TcpWorkRequest next = get(posted);
        next.id = id;
        next.flags = flags;
        next.fault = null;
        return next;
    }

    public void commit() {
        posted++;
    }

    public TcpWorkRequest get(long number) {
        int slot = (int) number & (ring.length - 1);
        TcpWorkRequest operation = ring[slot];
        if (operation == null) {
            operation = new TcpWorkRequest();
            ring[slot] = operation;
        }
        return operation;
    }

    public boolean hasUnissued() {
        return issued < posted;
    }

    /** The number of the next operation to go to the peer. */
    public long issued() {
        return issued;
    }

    public void onIssued() {
        issued++;
    }

    /** The number of the oldest operation that is not known to have succeeded. */
    public long done() {
        return done;
    }

    public void succeedBefore(long number) {
        done = Math.max(done, number);
    }

    public boolean hasSuccesses() {
        return reported < done;
    }

    /** How many operations the handler has yet to hear of. */
    int unreported() {
        return (int) (posted - reported);
    }

    void reportSuccess(WorkHandler handler) {
        TcpWorkRequest operation = retire();
        if (operation.has(Post.SIGNALLED)) {
            freed = reported;
            handler.onSent(operation.id);
        }
    }

    /** Fails the oldest operation. Call it only after every success has been reported and issuing has stopped. */
    void reportFailure(WorkHandler handler, Status status) {
        TcpWorkRequest operation = retire();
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

    private TcpWorkRequest retire() {
        TcpWorkRequest operation = get(reported++);
        operation.buffer = MemorySegment.NULL;
        return operation;
    }
}
