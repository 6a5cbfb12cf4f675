package weft.device.tcp;

import org.jspecify.annotations.Nullable;
import weft.device.Status;

/** Why a connection cannot go on. */
final class Breakage extends Exception {
    final Status status;

    /** What to tell the peer, if the error was in something that it sent. */
    final @Nullable Termination termination;

    Breakage(Status status, String detail) {
        this(status, detail, null);
    }

    Breakage(Status status, String detail, @Nullable Termination termination) {
        super(detail, null, false, false);
        this.status = status;
        this.termination = termination;
    }

    String detail() {
        return String.valueOf(getMessage());
    }

    /** Whether an operation of ours failed before the peer saw it. */
    boolean isLocal() {
        return termination == null && (status == Status.LOCAL_LENGTH || status == Status.LOCAL_PROTECTION);
    }

    /** How the oldest unfinished send ends. It is not to blame for what the peer sent. */
    Status sendStatus() {
        return termination == null ? status : Status.FLUSHED;
    }
}
