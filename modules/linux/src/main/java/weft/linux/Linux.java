package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;

/** The platform, the process and plain descriptors. Every descriptor made in this module is closed on exec. */
public final class Linux {
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;

    private static final String ARCHITECTURE = System.getProperty("os.arch", "");
    private static final int F_GETFL = 3;
    private static final int F_SETFL = 4;
    private static final int AT_FDCWD = -100;
    private static final int O_CREAT = 0x40;
    private static final int O_PATH = 0x200000;
    private static final int O_NOFOLLOW = isArm() ? 0x8000 : 0x20000;
    private static final int LOCK_EX_NB = 2 | 4;
    private static final int ST_NLINK_X86 = 16;

    private Linux() {}

    /** Whether this is Linux on x86-64 or AArch64. If not, nothing else here may be called. Links no native code. */
    public static boolean isSupported() {
        return "Linux".equals(System.getProperty("os.name")) && (isArm() || ARCHITECTURE.equals("amd64"));
    }

    static boolean isArm() {
        return ARCHITECTURE.equals("aarch64");
    }

    /** The effective user id. */
    public static int userId() {
        return (int) Syscall.GETEUID.invoke(0, 0, 0);
    }

    /** Closes a descriptor; does nothing for a negative one. Linux frees it even when the call fails. */
    public static void close(int descriptor) {
        if (descriptor >= 0) {
            Syscall.CLOSE.invoke(descriptor, 0, 0);
        }
    }

    /** Makes reads and writes return instead of waiting. */
    public static void setNonBlocking(int descriptor) throws SystemCallException {
        Syscall.FCNTL.checked(descriptor, F_SETFL, Syscall.FCNTL.checked(descriptor, F_GETFL, 0) | O_NONBLOCK);
    }

    /**
     * Creates a file if need be and locks it. The lock lasts until the descriptor is closed or the process dies. Its
     * holder may delete the file.
     *
     * @return the descriptor, or -1 if someone else holds the lock
     */
    public static int tryLock(Path file) throws SystemCallException {
        while (true) {
            int descriptor = open(file, O_CREAT | O_NONBLOCK);
            long result = Syscall.FLOCK.invoke(descriptor, LOCK_EX_NB, 0);
            if (result == 0 && !isDeleted(descriptor)) {
                return descriptor;
            }
            close(descriptor);
            if (result == -Errno.EAGAIN) {
                return -1;
            }
            Syscall.FLOCK.check(result);
        }
    }

    /** Lets every user connect to a socket's file, unless somebody has put a link to another file in its place. */
    public static void openSocketToAll(Path file) throws IOException {
        int descriptor = open(file, O_PATH);
        try {
            Path pinned = Path.of("/proc/self/fd/" + descriptor);
            if (Files.readAttributes(pinned, BasicFileAttributes.class).isOther()) {
                Files.setPosixFilePermissions(pinned, PosixFilePermissions.fromString("rw-rw-rw-"));
            }
        } finally {
            close(descriptor);
        }
    }

    static int open(Path file, int flags) throws SystemCallException {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(file.toString()).address();
            return (int) Syscall.OPENAT.checked(AT_FDCWD, name, flags | O_CLOEXEC | O_NOFOLLOW, 0644, 0, 0);
        }
    }

    private static boolean isDeleted(int descriptor) {
        MemorySegment status = Syscall.scratch();
        if (Syscall.FSTAT.invoke(descriptor, status.address(), 0) != 0) {
            return false;
        }
        long word = status.get(JAVA_LONG, ST_NLINK_X86);
        return (isArm() ? word >>> 32 : word) == 0; // AArch64 has the mode in the low half.
    }
}
