package weft.device.verbs.library;

import static weft.device.verbs.generated.Rdma.IBV_WC_BAD_RESP_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_LOC_ACCESS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_LOC_LEN_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_LOC_PROT_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_LOC_QP_OP_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_REM_ABORT_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_REM_ACCESS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_REM_INV_REQ_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_REM_OP_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_RESP_TIMEOUT_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_RETRY_EXC_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_RNR_RETRY_EXC_ERR;
import static weft.device.verbs.generated.Rdma.IBV_WC_WR_FLUSH_ERR;

import java.util.OptionalLong;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Status;
import weft.linux.Errno;

/** Turns the library's error numbers and completion statuses into the SPI's terms. */
public final class VerbsErrors {
    private static final int EIO = 5;

    private VerbsErrors() {}

    /** Checks the result of a function that returns 0 or an error number. */
    public static void check(String attempt, int errno) throws DeviceException {
        if (errno != 0) {
            throw of(attempt, Math.abs(errno));
        }
    }

    public static DeviceException of(String attempt, int errno) {
        String reason = Errno.describe(errno);
        return switch (errno) {
            case Errno.EADDRINUSE ->
                cannot(Fault.ADDRESS_IN_USE, attempt, "the port is in use; choose another, or 0 for a free one");
            case Errno.EADDRNOTAVAIL, Errno.ENODEV ->
                cannot(
                        Fault.BAD_ADDRESS,
                        attempt,
                        "no RDMA adapter has that address; use the address of an interface that 'rdma link' lists");
            case Errno.EACCES -> cannot(Fault.DENIED, attempt, reason + "; see 'weft doctor'");
            case Errno.EPERM -> cannot(Fault.UNAVAILABLE, attempt, reason + "; see 'weft doctor'");
            case Errno.ENOMEM, Errno.EAGAIN, Errno.ENOSPC, Errno.ENOBUFS ->
                cannot(
                        Fault.NO_RESOURCES,
                        attempt,
                        "locked memory or one of the adapter's limits ran out; see 'weft doctor'");
            case Errno.EMFILE, Errno.ENFILE ->
                cannot(Fault.NO_RESOURCES, attempt, reason + "; raise the limit with 'ulimit -n'");
            case Errno.ENETUNREACH, Errno.EHOSTUNREACH, Errno.ETIMEDOUT -> cannot(Fault.UNREACHABLE, attempt, reason);
            case Errno.ECONNREFUSED -> cannot(Fault.NO_LISTENER, attempt, "nothing listens there on verbs");
            case Errno.EOPNOTSUPP -> cannot(Fault.UNAVAILABLE, attempt, "the adapter does not support that");
            case EIO -> cannot(Fault.UNAVAILABLE, attempt, "the adapter has failed or been removed");
            default -> cannot(Fault.FAILED, attempt, reason);
        };
    }

    static DeviceException ofLocking(String attempt, int errno) {
        if (errno == Errno.ENOMEM || errno == Errno.EPERM) { // A limit of 0 gives EPERM.
            OptionalLong limit = SystemFiles.THIS.lockedMemoryLimit();
            if (limit.isPresent()) {
                return cannot(
                        Fault.NO_RESOURCES,
                        attempt,
                        "this process may lock only " + limit.getAsLong() / 1024 + " KiB of memory; "
                                + SystemFiles.THIS.lockedMemoryFix());
            }
        }
        return of(attempt, errno);
    }

    public static DeviceException cannot(Fault fault, String attempt, String reason) {
        return new DeviceException(fault, "cannot " + attempt + ": " + reason);
    }

    /**
     * Translates the status of a failed receive. Soft-RoCE reports a buffer that is too short as a malformed request.
     */
    public static Status receiveStatus(int code) {
        return code == IBV_WC_LOC_QP_OP_ERR() ? Status.LOCAL_LENGTH : status(code);
    }

    /** Translates the status of a failed completion. */
    public static Status status(int code) {
        if (code == IBV_WC_WR_FLUSH_ERR()) {
            return Status.FLUSHED;
        } else if (code == IBV_WC_LOC_LEN_ERR()) {
            return Status.LOCAL_LENGTH;
        } else if (code == IBV_WC_LOC_PROT_ERR() || code == IBV_WC_LOC_QP_OP_ERR()) {
            return Status.LOCAL_PROTECTION; // Soft-RoCE reports a wrong local key as LOC_QP_OP_ERR.
        } else if (code == IBV_WC_REM_ACCESS_ERR() || code == IBV_WC_LOC_ACCESS_ERR()) {
            return Status.REMOTE_ACCESS;
        } else if (code == IBV_WC_REM_INV_REQ_ERR() || code == IBV_WC_REM_OP_ERR()) {
            return Status.REMOTE_INVALID;
        } else if (code == IBV_WC_RNR_RETRY_EXC_ERR()) {
            return Status.RECEIVER_NOT_READY;
        } else if (code == IBV_WC_RETRY_EXC_ERR()
                || code == IBV_WC_RESP_TIMEOUT_ERR()
                || code == IBV_WC_REM_ABORT_ERR()) {
            return Status.PEER_GONE;
        }
        return code == IBV_WC_BAD_RESP_ERR() ? Status.PROTOCOL : Status.DEVICE_FAILED;
    }
}
