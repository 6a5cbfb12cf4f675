package weft.device.shm.system;

import weft.device.DeviceException;
import weft.device.Fault;
import weft.linux.Errno;
import weft.linux.SystemCallException;

/** Turns failed system calls into errors that say what to do. */
public final class ShmFailures {
    private ShmFailures() {}

    public static DeviceException of(String attempt, SystemCallException cause) {
        Fault fault = switch (cause.errno()) {
            case Errno.EMFILE, Errno.ENFILE, Errno.ENOMEM, Errno.ENOSPC, Errno.ENOBUFS, Errno.EFBIG ->
                Fault.NO_RESOURCES;
            case Errno.EACCES -> Fault.DENIED;
            // A sandbox that forbids the device has refused no peer, so another device may be tried.
            case Errno.EPERM, Errno.EROFS, Errno.ENOSYS -> Fault.UNAVAILABLE;
            default -> Fault.FAILED;
        };
        String remedy = switch (cause.errno()) {
            case Errno.EMFILE -> "; raise the limit on descriptors (ulimit -n)";
            case Errno.ENFILE -> "; raise fs.file-max";
            case Errno.ENOMEM -> "; free memory, or raise vm.max_map_count or ulimit -v";
            case Errno.EFBIG -> "; raise the limit on file sizes (ulimit -f)";
            case Errno.ENOSPC -> "; free space, or raise fs.epoll.max_user_watches";
            case Errno.ENAMETOOLONG -> "; choose a shorter shm.directory";
            case Errno.EROFS -> "; mount shm.directory writable";
            case Errno.EACCES ->
                "; let this user into shm.directory, and set users on both sides if they are different users";
            default -> "";
        };
        return new DeviceException(fault, "cannot " + attempt + ": " + cause.getMessage() + remedy, cause);
    }
}
