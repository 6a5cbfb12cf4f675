package weft.rpc;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A call has failed. Programs test the {@link #kind} and {@link #mayHaveRun}; the message is one line for people. */
public final class RpcException extends IOException {
    private static final long serialVersionUID = 1;

    private final Kind kind;
    private final boolean mayHaveRun;

    /** Why a call failed. Later releases may add kinds at the end, because the wire carries their positions. */
    public enum Kind {
        /** The handler threw. The message has the exception's class and text. */
        HANDLER_FAILED,
        /** The server has no handler with that name. */
        UNKNOWN_NAME,
        /** This client has too many calls in flight, or they take too much memory. */
        OVERLOADED,
        /** A payload is past either side's limit, or the reply is longer than the caller's buffer. */
        TOO_LARGE,
        /** The server is closing, refuses this client, or is no rpc server of this version. */
        UNAVAILABLE,
        /** The call's deadline passed. */
        TIMED_OUT,
        /** The caller cancelled the call, was interrupted, or closed the client. */
        CANCELLED,
        /** The connection ended under the call. */
        CONNECTION_LOST,
        /** One of the call's buffers was freed, or the file that it maps was truncated. */
        BAD_BUFFER
    }

    RpcException(Kind kind, boolean mayHaveRun, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
        this.mayHaveRun = mayHaveRun;
    }

    /** Why the call failed. */
    public Kind kind() {
        return kind;
    }

    /** False if the handler has not run and never will, so that even a call that is not idempotent can be repeated. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }
}
