package weft.fabric;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure. Programs test the {@link #reason}; the message is one line for people: what, why, and what to do. */
public final class FabricException extends IOException {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    /** Creates an exception without a cause. */
    public FabricException(Reason reason, String message) {
        this(reason, message, null);
    }

    /** Creates an exception with a cause. */
    public FabricException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** The kind of failure. Programs test this, and not the message. */
    public Reason reason() {
        return reason;
    }
}
