package weft.provider.support.progress;

import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.fabric.Backpressure;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;

/**
 * Posted operations, first in and first out. A link {@linkplain #start starts} them as it has room, and completes them
 * from the head. Guarded by the queue's lock.
 *
 * <p>Once the queue is {@linkplain #seal sealed}, the link does not see new operations, and they fail in their turn.
 */
public final class OperationQueue {
    private CompletionSink sink;
    private Runnable onSilentSuccess = () -> {};
    private final long source;
    private final int depth;
    private Operation[] ring = {new Operation()};
    // Counts since the start: head <= started <= visible <= tail.
    private long head;
    private long started;
    private long visible;
    private long tail;
    private long steps;
    // What has succeeded or been refused, here or past this queue. EndpointTraffic reads these without the lock.
    long messages;
    long bytes;
    long bytesWritten;
    long bytesRead;
    long refusals;
    private boolean sealed;
    private Backpressure backpressure = Backpressure.NONE;
    private @Nullable FabricException refusal;

    /** Creates a queue for {@code depth} operations, which complete with this {@link Completions#source}. */
    public OperationQueue(CompletionSink sink, long source, int depth) {
        this.sink = sink;
        this.source = source;
        this.depth = depth;
    }

    /** Replaces the sink, before any operation is added. */
    public void completeInto(CompletionSink other) {
        sink = other;
    }

    /** Sets what runs in place of a {@linkplain Operation#silent silent} operation's completion. */
    public void onSilentSuccess(Runnable action) {
        onSilentSuccess = action;
    }

    /** The most that can be pending. */
    public int depth() {
        return depth;
    }

    /** Whether no more may be added. */
    public boolean isFull() {
        return pending() >= depth;
    }

    /** How many have been added and not completed. */
    public int pending() {
        return (int) (tail - head);
    }

    /** Why the latest refused post was refused. */
    public Backpressure backpressure() {
        return backpressure;
    }

    /** Records that a post was refused, here or by the completion queue. */
    void onRefused() {
        backpressure = isFull() ? Backpressure.ENDPOINT_FULL : Backpressure.QUEUE_FULL;
        refusals++;
    }

    /** Records that the link had no room for a send that bypasses this queue. */
    public void onFull() {
        backpressure = Backpressure.ENDPOINT_FULL;
        refusals++;
    }

    /** Counts a success. Only a transfer that does not complete through this queue needs to call this. */
    public void count(CompletionKind kind, int length) {
        if (kind == CompletionKind.SENT || kind == CompletionKind.RECEIVED) {
            messages++;
            bytes += length;
        } else if (kind == CompletionKind.WRITTEN) {
            bytesWritten += length;
        } else if (kind == CompletionKind.READ) {
            bytesRead += length;
        }
    }

    /** Counts the bytes that a stream's call has moved, and returns them. */
    public int countBytes(int length) {
        bytes += length;
        return length;
    }

    /** Counts a stream's write that found no room. */
    public void countRefusal() {
        refusals++;
    }

    /** Counts a run of messages that bypassed this queue. */
    public void countMessages(int count, long length) {
        messages += count;
        bytes += length;
    }

    /** The messages that have been sent or received. */
    public long messages() {
        return messages;
    }

    /** The bytes that have been sent or received. */
    public long bytes() {
        return bytes;
    }

    /** Whether the link has nothing to complete. */
    public boolean isEmpty() {
        return head == visible;
    }

    /** Whether nothing is pending and the queue is not sealed, so that a post may bypass the queue. */
    public boolean isClear() {
        return isEmpty() && !sealed;
    }

    /** Whether later operations are refused. */
    public boolean isSealed() {
        return sealed;
    }

    /** How many have been started and not completed. */
    public int inFlight() {
        return (int) (started - head);
    }

    /** Adds an operation to a queue that is not full, and returns it for its other fields to be set. */
    public Operation add(Operation.Type type, MemorySegment segment, long offset, int length, long context) {
        if (tail - head == ring.length) {
            grow();
        }
        Operation operation = at(tail++);
        operation.set(type, segment, offset, length, context);
        if (sealed) {
            refuseHidden();
        } else {
            visible = tail;
        }
        return operation;
    }

    /** The oldest operation of a queue that is not empty. */
    public Operation head() {
        return get(0);
    }

    /** The operation this far behind the head. */
    public Operation get(int index) {
        assert index >= 0 && head + index < visible : "no such operation";
        return at(head + index);
    }

    /** The oldest operation that has not been started, or null. */
    public @Nullable Operation next() {
        return started < visible ? at(started) : null;
    }

    /** Moves {@link #next} on. An operation may also be completed without ever being started. */
    public void start() {
        assert started < visible : "nothing to start";
        started++;
    }

    /** Completes the head with its own kind and length. */
    public void complete() {
        Operation operation = head();
        complete(operation.type.completion, operation.length, 0);
    }

    /** Completes the head. */
    public void complete(CompletionKind kind, int length, long value) {
        complete(kind, length, value, source);
    }

    /** Completes the head, with another source than the queue's. */
    public void complete(CompletionKind kind, int length, long value, long from) {
        count(kind, length);
        if (!head().silent) {
            sink.add(kind, head().context, length, value, from);
        } else {
            onSilentSuccess.run();
        }
        advance();
    }

    /** Reports the success of an operation that bypassed this queue. */
    public void completeAtOnce(CompletionKind kind, long context, int length) {
        count(kind, length);
        sink.add(kind, context, length, 0, source);
    }

    /** Fails the head alone. */
    public void fail(FabricException failure) {
        if (!head().silent) {
            sink.addFailure(head().context, source, failure);
        }
        advance();
    }

    /** Leaves the present operations to the link, and fails later ones; with null they complete as {@code END}. */
    public void seal(@Nullable FabricException cause) {
        sealed = true;
        refusal = cause;
    }

    /** As {@link #seal}, and ends the present operations too. The device must have let go of their buffers. */
    public void finish(@Nullable FabricException cause) {
        seal(cause);
        visible = head;
        refuseHidden();
    }

    /** Visits the buffer of each pending operation. */
    public void forEachBuffer(Consumer<MemorySegment> action) {
        for (long i = head; i < tail; i++) {
            action.accept(at(i).segment);
        }
    }

    /** How many the link has to complete. */
    public int size() {
        return (int) (visible - head);
    }

    /** How many were ever added. */
    public long added() {
        return tail;
    }

    /** Marks every operation as not started, so that the link on the next device can take them. */
    public void rewind() {
        started = head;
        for (long i = head; i < tail; i++) {
            at(i).done = 0;
            at(i).note = 0;
        }
    }

    /** A number that changes whenever the link makes progress. */
    public long progress() {
        return (head << Integer.SIZE) + (isEmpty() ? 0 : head().done) + steps;
    }

    /** Counts as progress against the close time-out, for operations that completed before they were delivered. */
    public void noteProgress() {
        steps++;
    }

    private void advance() {
        at(head).segment = MemorySegment.NULL; // The buffer belongs to the program again, and may be collected.
        started = Math.max(started, ++head);
        if (sealed) {
            refuseHidden();
        }
    }

    private void refuseHidden() {
        if (head != visible) {
            return;
        }
        for (; head < tail; head++) {
            Operation refused = at(head);
            refused.segment = MemorySegment.NULL;
            if (refused.silent) {
                continue;
            }
            if (refusal == null) {
                sink.add(CompletionKind.END, refused.context, 0, 0, source);
            } else {
                sink.addFailure(refused.context, source, refusal);
            }
        }
        started = head;
        visible = head;
    }

    private Operation at(long count) {
        return ring[(int) count & (ring.length - 1)];
    }

    private void grow() {
        Operation[] larger = new Operation[ring.length * 2];
        for (long i = head; i < head + larger.length; i++) {
            larger[(int) i & (larger.length - 1)] = i < tail ? at(i) : new Operation();
        }
        ring = larger;
    }
}
