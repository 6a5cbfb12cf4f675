package weft.rpc;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.fabric.RemoteRegion;
import weft.rpc.transport.Call;

/** A call at its client. The event loop's owner has it until it is {@link #done}. */
final class ClientCall extends Call {
    private static final byte[] NO_BYTES = {};

    final Procedure procedure;
    final MemorySegment request;

    /** The caller's memory for the reply, or null if the reply becomes {@link #replyBytes}. */
    final @Nullable MemorySegment replyBuffer;

    Phase phase = Phase.NEW;

    @Nullable
    ClientSession session;

    boolean mayHaveRun;

    /** Whether the server keeps anything for this call, and so has to be told to forget it. */
    boolean serverHolds;

    /** The server's memory for the payload, if it moves by remote access. */
    @Nullable
    RemoteRegion remote;

    /** The remote reads or writes that are pending. Until they complete, the call's buffers are the fabric's. */
    int accesses;

    /** The bytes that count against the client's memory. */
    int charged;

    byte[] replyBytes = NO_BYTES;
    int replySize;

    @Nullable
    RpcException failure;

    /** A blocked caller. */
    @Nullable
    Thread waiter;

    /** Runs when the call is done. */
    @Nullable
    Runnable callback;

    volatile boolean done;

    enum Phase {
        NEW,
        /** For a connection, or for room on it. */
        WAITING,
        /** The request is long, and the server has yet to grant memory for it. */
        ASKING,
        SENDING,
        SENT,
        RECEIVING,
        FINISHED
    }

    ClientCall(Procedure procedure, MemorySegment request, @Nullable MemorySegment replyBuffer) {
        this.procedure = procedure;
        this.request = request;
        this.replyBuffer = replyBuffer;
    }

    void setFailure(RpcException.Kind kind, String why, @Nullable Throwable cause) {
        String outcome =
                kind == RpcException.Kind.HANDLER_FAILED ? "" : mayHaveRun ? " (it may have run)" : " (it did not run)";
        failure = new RpcException(kind, mayHaveRun, "cannot call " + procedure + ": " + why + outcome, cause);
    }

    /** Whether another thread than this one is blocked in the call. */
    @SuppressWarnings("ReferenceEquality")
    boolean isAwaitedElsewhere() {
        return waiter != null && waiter != Thread.currentThread();
    }

    void complete() {
        assert !done;
        done = true;
        if (isAwaitedElsewhere()) {
            LockSupport.unpark(waiter);
        }
        if (callback != null) {
            callback.run();
        }
    }
}
