package weft.device.verbs;

import static weft.device.verbs.generated.Rdma.IBV_QPS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_QPS_RESET;

import org.jspecify.annotations.Nullable;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * A queue pair's way from working to failed or closed. Every method needs its work queue's lock.
 *
 * <p>Drivers differ in what they flush after an error, and a removed adapter flushes nothing. So the adapter's flushes only
 * serve as a sign. The next poll reports what had really completed, resets the pair so that the adapter lets go of every
 * buffer, and flushes the rest from the pair's own record.
 */
final class Health {
    private final VerbsPair pair;
    private State state = State.WORKING;
    private boolean settling;
    private boolean explained;
    private @Nullable Cause cause;

    private enum State {
        WORKING,
        FAILING,
        FAILED,
        CLOSED
    }

    private record Cause(Status status, String detail) {}

    Health(VerbsPair pair) {
        this.pair = pair;
    }

    boolean isWorking() {
        return state == State.WORKING;
    }

    /** Whether the adapter's completions have ceased to count. */
    boolean isSettled() {
        return state == State.FAILED;
    }

    boolean isClosed() {
        return state == State.CLOSED;
    }

    void requireOpen() {
        if (state == State.CLOSED) {
            throw new IllegalStateException("the queue pair has been closed");
        }
    }

    /** Whether a new request goes to the adapter. If not, a poll will flush it. */
    boolean passesRequest() {
        if (state != State.WORKING) {
            stop();
        }
        return state == State.WORKING;
    }

    /** Fails the pair for a reason that its owner knows, or that a failed operation carries. */
    void stopExplained() {
        explained = true;
        stop();
    }

    /** Fails the pair for a reason that only {@link WorkHandler#onBroken} can give. */
    void breakWith(Status status, String detail) {
        if (!explained && cause == null) {
            cause = new Cause(status, detail);
        }
        stop();
    }

    /** Fails the pair. The reason may yet turn up. */
    void stop() {
        if (state == State.WORKING) {
            state = State.FAILING;
            pair.discardBatch();
            pair.nativePair.force(IBV_QPS_ERR());
        }
        if (state != State.CLOSED && !settling) {
            settling = true;
            pair.queue.settleLater(this);
        }
    }

    void close() {
        state = State.CLOSED;
    }

    /** Called by a poll. Any call of the handler may close the pair. */
    void settle() {
        settling = false;
        if (state == State.FAILING) {
            pair.ring.drain();
        }
        if (state == State.FAILING) {
            state = State.FAILED;
            pair.nativePair.force(IBV_QPS_RESET());
            reportBreak();
        }
        for (int due = pair.sends.size(); due > 0 && state == State.FAILED; due--) {
            pair.handler.onSendFailed(pair.sends.takeOldest(), Status.FLUSHED);
        }
        for (int due = pair.receives.size(); due > 0 && state == State.FAILED; due--) {
            pair.handler.onReceiveFailed(pair.receives.takeOldest(), Status.FLUSHED);
        }
    }

    private void reportBreak() {
        if (cause != null) {
            pair.handler.onBroken(cause.status(), cause.detail());
        } else if (!explained) {
            Status likeliest = pair.adapter.context.isIwarp() ? Status.PEER_GONE : Status.PROTOCOL;
            pair.handler.onBroken(likeliest, pair.adapter + " stopped the queue pair without giving a reason");
        }
    }
}
