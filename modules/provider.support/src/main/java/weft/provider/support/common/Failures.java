package weft.provider.support.common;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Status;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Puts the failures of devices and sockets into the fabric's terms. */
public final class Failures {

    private Failures() {}

    /** Returns the reason for an exception. */
    public static Reason reason(IOException failure) {
        return switch (failure) {
            case FabricException e -> e.reason();
            case DeviceException e -> reason(e.fault());
            case ProtocolException _ -> Reason.PROTOCOL;
            case ConnectException e -> says(e, "refused") ? Reason.NO_LISTENER : Reason.UNREACHABLE;
            case NoRouteToHostException _ -> Reason.UNREACHABLE;
            case UnknownHostException _ -> Reason.BAD_ADDRESS;
            // The JDK tells these apart only by the system's text.
            case BindException e when says(e, "in use") -> Reason.ADDRESS_IN_USE;
            case BindException e -> says(e, "denied") ? Reason.ACCESS_DENIED : Reason.BAD_ADDRESS;
            case IOException e when says(e, "Too many open files") -> Reason.NO_RESOURCES;
            case IOException e when says(e, "unreachable") -> Reason.UNREACHABLE;
            default -> Reason.CONNECTION_LOST;
        };
    }

    /** The reason behind a failed completion. */
    public static Reason reason(Status status) {
        return switch (status) {
            case LOCAL_LENGTH -> Reason.MESSAGE_TOO_LONG;
            case LOCAL_PROTECTION -> Reason.BAD_BUFFER;
            case REMOTE_ACCESS -> Reason.ACCESS_DENIED;
            case FLUSHED, REMOTE_INVALID, RECEIVER_NOT_READY, PEER_GONE -> Reason.CONNECTION_LOST;
            case PROTOCOL -> Reason.PROTOCOL;
            case DEVICE_FAILED -> Reason.DEVICE_FAILED;
        };
    }

    /** The failure of an operation whose buffer went bad. */
    public static FabricException badBuffer(BadBufferException cause) {
        String why = cause.getMessage() + "; keep it intact until its operation completes";
        return new FabricException(Reason.BAD_BUFFER, why, cause);
    }

    /** Returns the cause and the remedy, as the second half of an error message. */
    public static String clause(IOException failure) {
        if (failure instanceof FabricException) {
            return String.valueOf(failure.getMessage());
        }
        return switch (reason(failure)) {
            case NO_LISTENER -> "nobody listens there; start the server, or check the address";
            case ADDRESS_IN_USE -> "the port is in use; choose another, or 0 for a free one";
            default -> String.valueOf(failure.getMessage());
        };
    }

    /** Returns the cause of a failed completion, as the second half of an error message. */
    public static String clause(Status status, String detail) {
        String what = status == Status.FLUSHED ? "the connection was cut" : status.description();
        return detail.isEmpty() ? what : what + " (" + detail + ")";
    }

    /** Wraps an exception, as in {@code cannot listen on X: the port is in use; ...}. */
    public static FabricException cannot(String action, IOException cause) {
        return new FabricException(reason(cause), "cannot " + action + ": " + clause(cause), cause);
    }

    /** Copies a stored failure, so that the copy has the caller's stack and try-with-resources can suppress it. */
    public static FabricException rethrown(FabricException failure) {
        return new FabricException(failure.reason(), String.valueOf(failure.getMessage()), failure);
    }

    private static Reason reason(Fault fault) {
        return switch (fault) {
            case UNAVAILABLE -> Reason.UNAVAILABLE;
            case BAD_ADDRESS -> Reason.BAD_ADDRESS;
            case ADDRESS_IN_USE -> Reason.ADDRESS_IN_USE;
            case NO_LISTENER -> Reason.NO_LISTENER;
            case UNREACHABLE -> Reason.UNREACHABLE;
            case DENIED -> Reason.ACCESS_DENIED;
            case NO_RESOURCES -> Reason.NO_RESOURCES;
            case PROTOCOL -> Reason.PROTOCOL;
            case FAILED -> Reason.DEVICE_FAILED;
        };
    }

    private static boolean says(IOException failure, String words) {
        return String.valueOf(failure.getMessage()).contains(words);
    }
}
