package weft.fabric;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure. Programs test the {@link #reason}; the message is one line for people: what, why, and what to do. */
public final class FabricException extends IOException {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    /** Creates one without a cause. */
    public FabricException(Reason reason, String message) {
        this(reason, message, null);
    }

    /** Creates one that keeps its cause. */
    public FabricException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** What programs test. */
    public Reason reason() {
        return reason;
    }
}
