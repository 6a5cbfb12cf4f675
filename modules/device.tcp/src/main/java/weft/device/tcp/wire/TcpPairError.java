package weft.device.tcp.wire;

import org.jspecify.annotations.Nullable;
import weft.device.Status;

/** The error that puts a queue pair in the error state. */
public final class TcpPairError extends Exception {
    public final Status status;

    /** What to tell the peer, if the error was in something that it sent. */
    public final @Nullable Termination termination;

    public TcpPairError(Status status, String detail) {
        this(status, detail, null);
    }

    TcpPairError(Status status, String detail, @Nullable Termination termination) {
        super(detail, null, false, false);
        this.status = status;
        this.termination = termination;
    }

    public static TcpPairError outOfMemory(OutOfMemoryError cause) {
        return new TcpPairError(Status.DEVICE_FAILED, "no memory for a socket buffer: " + cause.getMessage());
    }

    public String detail() {
        return String.valueOf(getMessage());
    }

    /** Whether an operation of ours failed before the peer saw it. */
    public boolean isLocal() {
        return termination == null && (status == Status.LOCAL_LENGTH || status == Status.LOCAL_PROTECTION);
    }

    /** The status of the oldest unfinished send, which is merely flushed if the error was in the peer's frames. */
    public Status sendStatus() {
        return termination == null ? status : Status.FLUSHED;
    }
}
