package weft.device;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failed call on a device. The message is one line: what was tried, why it failed, what to do. */
public final class DeviceException extends IOException {
    private static final long serialVersionUID = 1;

    private final Fault fault;

    /** Creates an exception without a cause. */
    public DeviceException(Fault fault, String message) {
        this(fault, message, null);
    }

    /** Creates an exception that keeps its cause. */
    public DeviceException(Fault fault, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.fault = fault;
    }

    /** The kind of failure, for programs to test. */
    public Fault fault() {
        return fault;
    }
}
