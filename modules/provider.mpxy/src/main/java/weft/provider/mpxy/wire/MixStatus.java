package weft.provider.mpxy.wire;

import java.util.Arrays;
import java.util.function.Predicate;
import weft.device.Fault;
import weft.fabric.Reason;

/** Why the daemon could not do something. */
public enum MixStatus {
    EFAULT(1, Reason.DEVICE_FAILED, Fault.FAILED),
    ENOMEM(2, Reason.NO_RESOURCES, Fault.NO_RESOURCES),
    EINVAL(3, Reason.BAD_ADDRESS, Fault.BAD_ADDRESS),
    ENODEV(5, Reason.UNAVAILABLE, Fault.UNAVAILABLE),
    ECONNRESET(6, Reason.CONNECTION_LOST, Fault.FAILED),
    EBADF(7, Reason.PROTOCOL, Fault.PROTOCOL),
    EAGAIN(8, Reason.NO_RESOURCES, Fault.NO_RESOURCES),
    EADDRINUSE(9, Reason.ADDRESS_IN_USE, Fault.ADDRESS_IN_USE),
    ENETUNREACH(10, Reason.UNREACHABLE, Fault.UNREACHABLE),
    ETIMEDOUT(11, Reason.TIMED_OUT, Fault.UNREACHABLE),
    EPERM(13, Reason.ACCESS_DENIED, Fault.DENIED),
    ECONNREFUSED(15, Reason.NO_LISTENER, Fault.NO_LISTENER);

    /** The number on the wire, where 0 is success. */
    public final int code;

    /** The reason that a program sees when a connection ends with this status. */
    public final Reason reason;

    /** The fault that a call on the proxied device throws. */
    public final Fault fault;

    MixStatus(int code, Reason reason, Fault fault) {
        this.code = code;
        this.reason = reason;
        this.fault = fault;
    }

    public static MixStatus of(int code) {
        return first(status -> status.code == code);
    }

    /** The status nearest to a reason. */
    public static MixStatus of(Reason reason) {
        return first(status -> status.reason == reason);
    }

    private static MixStatus first(Predicate<MixStatus> wanted) {
        return Arrays.stream(values()).filter(wanted).findFirst().orElse(EFAULT);
    }
}
