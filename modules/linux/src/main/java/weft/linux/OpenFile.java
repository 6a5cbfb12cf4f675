package weft.linux;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The descriptor of a file or directory, with the calls that take a name within a directory. Unlike the JDK's, these
 * take names as bytes, whatever the locale, and follow no link in a name's last part. Not thread-safe.
 */
public final class OpenFile implements AutoCloseable {
    /** The longest name or path, in bytes. */
    public static final int LONGEST_PATH = 4095;

    /** The working directory, from which any path can be reached. */
    public static final OpenFile WORKING_DIRECTORY = new OpenFile(-100);

    private static final int O_WRONLY = 0x1;
    private static final int O_CREAT_EXCL = 0x40 | 0x80;
    private static final int O_DIRECTORY = Linux.isArm() ? 0x4000 : 0x10000;
    private static final int O_TMPFILE = 0x400000 | O_DIRECTORY;
    private static final int O_NOFOLLOW = O_DIRECTORY << 1;
    private static final int O_PATH = 0x200000;
    private static final int AT_SYMLINK_NOFOLLOW = 0x100;
    private static final int AT_SYMLINK_FOLLOW = 0x400;
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int RLIMIT_NOFILE = 7;
    private static final int STATX_BASIC_STATS = 0x7ff;
    private static final int SYNC_FILE_RANGE_WRITE = 2;
    private static final long UTIME_OMIT = (1L << 30) - 2;
    private static final int OWNER_ONLY = 0600;
    private static final byte[] NO_NAME = {};
    private static final byte[] DOT = {'.'};
    private static final ThreadLocal<Arguments> ARGUMENTS = ThreadLocal.withInitial(Arguments::new);

    private int descriptor;

    private OpenFile(int descriptor) {
        this.descriptor = descriptor;
    }

    /**
     * Returns how many descriptors the process may have, up to {@code wanted}, and grows its table to that size. Each
     * growth stalls a process with threads for milliseconds, so one is better than several.
     */
    public int reserveDescriptors(int wanted) throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        Syscall.PRLIMIT.checked(0, RLIMIT_NOFILE, 0, arguments.address, 0, 0);
        int allowed = (int) Math.min(arguments.memory.getLong(0), wanted);
        Linux.close((int) Syscall.FCNTL.invoke(descriptor, F_DUPFD_CLOEXEC, allowed - 1));
        return allowed;
    }

    /** Opens a directory. One that may not be read serves only to reach what is in it. */
    public OpenFile openDirectory(byte[] name) throws SystemCallException {
        try {
            return open(name, O_DIRECTORY);
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EACCES) {
                throw e;
            }
            return open(name, O_DIRECTORY | O_PATH);
        }
    }

    /** Opens for reading, without waiting if the name is that of a pipe. */
    public OpenFile openToRead(byte[] name) throws SystemCallException {
        return open(name, Linux.O_NONBLOCK);
    }

    /** Creates a file that only its owner may use. The name must be free. */
    public OpenFile create(byte[] name) throws SystemCallException {
        return open(name, O_WRONLY | O_CREAT_EXCL);
    }

    /** Creates a file that has no name until {@link #linkAs}, or returns null if the file system has no such files. */
    public @Nullable OpenFile createUnnamed() throws SystemCallException {
        try {
            return open(DOT, O_WRONLY | O_TMPFILE);
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EOPNOTSUPP && e.errno() != Errno.EISDIR) {
                throw e;
            }
            return null;
        }
    }

    private OpenFile open(byte[] name, int flags) throws SystemCallException {
        return new OpenFile(
                (int) call(Syscall.OPENAT, first(name), flags | Linux.O_CLOEXEC | O_NOFOLLOW, OWNER_ONLY, 0));
    }

    /** Whether the process may read, or write, what has this name. */
    public boolean allows(byte[] name, boolean write) throws SystemCallException {
        return Syscall.FACCESSAT.invoke(descriptor, first(name), write ? 2 : 4) == 0;
    }

    /** This file's status. */
    public FileStatus status() throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        call(Syscall.STATX, first(NO_NAME), AT_EMPTY_PATH, STATX_BASIC_STATS, arguments.address);
        return arguments.status();
    }

    /** The status of what has this name, or null if nothing has. */
    public @Nullable FileStatus status(byte[] name) throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        long result = invoke(Syscall.STATX, first(name), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, arguments.address);
        if (result == -Errno.ENOENT) {
            return null;
        }
        Syscall.STATX.check(result);
        return arguments.status();
    }

    /** Returns the directory's next few names, without {@code .} and {@code ..}, or null at the end. */
    public @Nullable List<byte[]> nextNames() throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        ByteBuffer entries = arguments.memory;
        long length = call(Syscall.GETDENTS, arguments.address, entries.capacity(), 0, 0);
        var names = new ArrayList<byte[]>();
        for (int entry = 0; entry < length; entry += entries.getShort(entry + 16)) {
            int start = entry + 19;
            int size = 0;
            while (entries.get(start + size) != 0) {
                size++;
            }
            byte[] name = new byte[size];
            entries.get(start, name);
            if (size > 2 || name[0] != '.' || name[size - 1] != '.') {
                names.add(name);
            }
        }
        return length == 0 ? null : names;
    }

    /** Returns where a symbolic link points. */
    public byte[] readLink(byte[] name) throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        byte[] target = new byte[(int) call(Syscall.READLINKAT, first(name), arguments.address, LONGEST_PATH, 0)];
        arguments.memory.get(0, target);
        return target;
    }

    /** Creates a directory that only its owner may use. */
    public void createDirectory(byte[] name) throws SystemCallException {
        call(Syscall.MKDIRAT, first(name), 0700, 0, 0);
    }

    /** Creates a symbolic link. */
    public void createLink(byte[] name, byte[] target) throws SystemCallException {
        Syscall.SYMLINKAT.checked(second(target), descriptor, first(name));
    }

    /** Gives this file a name, which must be free. */
    public void linkAs(OpenFile directory, byte[] name) throws SystemCallException {
        long result = invoke(Syscall.LINKAT, first(NO_NAME), directory.descriptor, second(name), AT_EMPTY_PATH);
        if (result == -Errno.ENOENT) {
            // Before Linux 6.10, only root may link a descriptor directly.
            long path = first(("/proc/self/fd/" + descriptor).getBytes(US_ASCII));
            result = invoke(Syscall.LINKAT, path, directory.descriptor, second(name), AT_SYMLINK_FOLLOW);
        }
        Syscall.LINKAT.check(result);
    }

    /** Renames within this directory, and replaces what has the new name. */
    public void rename(byte[] from, byte[] to) throws SystemCallException {
        call(Syscall.RENAMEAT, first(from), descriptor, second(to), 0);
    }

    /** Removes a name that is not a directory's, if it exists. */
    public void remove(byte[] name) throws SystemCallException {
        long result = invoke(Syscall.UNLINKAT, first(name), 0, 0, 0);
        Syscall.UNLINKAT.check(result == -Errno.ENOENT ? 0 : result);
    }

    /** Sets the permissions. */
    public void setMode(int mode) throws SystemCallException {
        long result = invoke(Syscall.FCHMOD, mode, 0, 0, 0);
        if (result == -Errno.EBADF) {
            // A directory that may not be read is open only as a path, which fchmod refuses.
            try {
                Files.setAttribute(Path.of("/proc/self/fd/" + descriptor), "unix:mode", mode);
                return;
            } catch (IOException _) {
                // It is another user's, and the first refusal stands.
            }
        }
        Syscall.FCHMOD.check(result);
    }

    /** Sets the time of the last modification: this file's, or that of a name in this directory. */
    public void setTime(byte @Nullable [] name, long seconds, int nanos) throws SystemCallException {
        Arguments arguments = ARGUMENTS.get();
        arguments
                .memory
                .putLong(0, 0)
                .putLong(8, UTIME_OMIT)
                .putLong(16, seconds)
                .putLong(24, nanos);
        call(
                Syscall.UTIMENSAT,
                name == null ? 0 : first(name),
                arguments.address,
                name == null ? 0 : AT_SYMLINK_NOFOLLOW,
                0);
    }

    /** Reads into native memory, and returns the count, which is 0 at the end. */
    public int read(MemorySegment target, int offset, int length) throws SystemCallException {
        try {
            return (int) call(Syscall.READ, addressOf(target, offset, length), length, 0, 0);
        } finally {
            Reference.reachabilityFence(target);
        }
    }

    /** Writes all of a range of native memory. */
    public void write(MemorySegment source, int offset, int length) throws SystemCallException {
        long address = addressOf(source, offset, length);
        try {
            for (long done = 0; done < length; ) {
                done += call(Syscall.WRITE, address + done, length - done, 0, 0);
            }
        } finally {
            Reference.reachabilityFence(source);
        }
    }

    private static long addressOf(MemorySegment memory, int offset, int length) {
        if (!memory.isNative()) {
            throw new IllegalArgumentException("a system call needs native memory");
        }
        return memory.address() + Objects.checkFromIndexSize(offset, length, memory.byteSize());
    }

    /** Asks the kernel to start storing a range, so that a later {@link #sync} has less to wait for. */
    public void startWriteBack(long offset, long length) {
        invoke(Syscall.SYNC_FILE_RANGE, offset, length, SYNC_FILE_RANGE_WRITE, 0);
    }

    /** Waits until this file is on the disk. */
    public void sync() throws SystemCallException {
        call(Syscall.FSYNC, 0, 0, 0, 0);
    }

    /** Waits until everything in this file's file system is on the disk. */
    public void syncFileSystem() throws SystemCallException {
        call(Syscall.SYNCFS, 0, 0, 0, 0);
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Linux.close(descriptor);
            descriptor = -1;
        }
    }

    private long call(Syscall call, long b, long c, long d, long e) throws SystemCallException {
        return call.check(invoke(call, b, c, d, e));
    }

    private long invoke(Syscall call, long b, long c, long d, long e) {
        long result;
        do {
            result = call.invoke(descriptor, b, c, d, e, 0);
        } while (result == -Errno.EINTR);
        return result;
    }

    private static long first(byte[] name) throws SystemCallException {
        return ARGUMENTS.get().put(Arguments.SLOT, name);
    }

    private static long second(byte[] name) throws SystemCallException {
        return ARGUMENTS.get().put(2 * Arguments.SLOT, name);
    }

    /** One thread's native memory, in three slots: a structure and two names. */
    private static final class Arguments {
        static final int SLOT = LONGEST_PATH + 1;

        final ByteBuffer memory =
                Arena.ofAuto().allocate(3 * SLOT, Long.BYTES).asByteBuffer().order(ByteOrder.nativeOrder());
        final long address = MemorySegment.ofBuffer(memory).address();

        long put(int offset, byte[] name) throws SystemCallException {
            if (name.length > LONGEST_PATH) {
                throw new SystemCallException("a path", Errno.ENAMETOOLONG);
            }
            memory.put(offset, name).put(offset + name.length, (byte) 0);
            return address + offset;
        }

        /** Reads a {@code struct statx}, which has one layout on every architecture. */
        FileStatus status() {
            return new FileStatus(
                    memory.getChar(28),
                    memory.getInt(16),
                    memory.getLong(40),
                    memory.getLong(112),
                    memory.getInt(120),
                    memory.getLong(136),
                    memory.getLong(32));
        }
    }
}
