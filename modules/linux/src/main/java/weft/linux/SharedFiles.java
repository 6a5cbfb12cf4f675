package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Set;

/** Ordinary files whose descriptors go to another process, which maps them for reading. */
public final class SharedFiles {
    private static final int ST_MODE = Linux.isArm() ? 16 : 24;
    private static final int ST_SIZE = 48;
    private static final int WRITABLE_BY_GROUP_OR_OTHERS = 0022;

    /** The magic numbers of tmpfs, ext4, XFS, Btrfs, overlayfs, F2FS, ZFS, bcachefs, EROFS and SquashFS. */
    private static final Set<Long> LOCAL_FILE_SYSTEMS = Set.of(
            0x01021994L,
            0xEF53L,
            0x58465342L,
            0x9123683EL,
            0x794C7630L,
            0xF2F52010L,
            0x2FC12FC1L,
            0xCA451A4EL,
            0xE0F5E1E2L,
            0x73717368L);

    private SharedFiles() {}

    /**
     * Returns a read-only descriptor, or -1 if the file cannot be opened or is not fit to hand out. A peer can reopen a
     * descriptor through {@code /proc} with any right that the file's mode gives it, whatever its directory allows. So
     * only the owner may have the right to write.
     */
    public static int openForPeers(Path file) {
        int descriptor = -1;
        try {
            descriptor = Linux.open(file.toRealPath(), Linux.O_NONBLOCK);
            verify(descriptor, 1);
            if ((status(descriptor).get(JAVA_INT, ST_MODE) & WRITABLE_BY_GROUP_OR_OTHERS) == 0) {
                return descriptor;
            }
        } catch (IOException _) {
            // The caller serves the file's bytes itself.
        }
        Linux.close(descriptor);
        return -1;
    }

    /**
     * Checks a descriptor before it is mapped. On a network or FUSE file system, a page fault could last for ever.
     *
     * @throws SystemCallException unless it is a file of at least this size on a local file system
     */
    public static void verify(int descriptor, long size) throws SystemCallException {
        MemorySegment system = Syscall.scratch();
        Syscall.FSTATFS.checked(descriptor, system.address(), 0);
        if (!LOCAL_FILE_SYSTEMS.contains(system.get(JAVA_LONG, 0))
                || status(descriptor).get(JAVA_LONG, ST_SIZE) < size) {
            throw new SystemCallException("mmap", Errno.EINVAL);
        }
    }

    private static MemorySegment status(int descriptor) throws SystemCallException {
        MemorySegment status = Syscall.scratch();
        Syscall.FSTAT.checked(descriptor, status.address(), 0);
        return status;
    }
}
