package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Locale;

/**
 * The system calls, by their numbers on x86-64 and AArch64. All go through the C library's {@code syscall}, so there is
 * one handle to link, and it works with any C library of any age.
 */
enum Syscall {
    READ(0, 63),
    WRITE(1, 64),
    CLOSE(3, 57),
    FSTAT(5, 80),
    MMAP(9, 222),
    MUNMAP(11, 215),
    MADVISE(28, 233),
    SOCKET(41, 198),
    CONNECT(42, 203),
    SENDTO(44, 206),
    SENDMSG(46, 211),
    RECVMSG(47, 212),
    SHUTDOWN(48, 210),
    BIND(49, 200),
    LISTEN(50, 201),
    SOCKETPAIR(53, 199),
    SETSOCKOPT(54, 208),
    GETSOCKOPT(55, 209),
    FCNTL(72, 25),
    FLOCK(73, 32),
    FSYNC(74, 82),
    FTRUNCATE(77, 46),
    FCHMOD(91, 52),
    GETEUID(107, 175),
    FSTATFS(138, 44),
    FUTEX(202, 98),
    GETDENTS(217, 61),
    EPOLL_CTL(233, 21),
    OPENAT(257, 56),

    MKDIRAT(258, 34),
    UNLINKAT(263, 35),
    RENAMEAT(264, 38),
    LINKAT(265, 37),
    SYMLINKAT(266, 36),
    READLINKAT(267, 78),
    FACCESSAT(269, 48),
    PPOLL(271, 73),
    SYNC_FILE_RANGE(277, 84),
    UTIMENSAT(280, 88),

    EPOLL_PWAIT(281, 22),
    ACCEPT4(288, 242),
    EVENTFD2(290, 19),
    EPOLL_CREATE1(291, 20),
    PRLIMIT(302, 261),
    SYNCFS(306, 267),
    MEMFD_CREATE(319, 279),
    MEMBARRIER(324, 283),
    STATX(332, 291);

    static final int SCRATCH_BYTES = 512;

    private static final int MAX_ERRNO = 4095;

    private final long number;

    Syscall(int x86, int arm) {
        number = Linux.isArm() ? arm : x86;
    }

    /** This thread's native memory for the structures that a call takes. */
    static MemorySegment scratch() {
        return Linked.MEMORY.get().scratch;
    }

    long invoke(long a, long b, long c) {
        return invoke(a, b, c, 0, 0, 0);
    }

    /** Returns the result, or the error number negated. */
    long invoke(long a, long b, long c, long d, long e, long f) {
        MemorySegment state = Linked.MEMORY.get().state;
        try {
            long result = (long) Linked.SYSCALL.invokeExact(state, number, a, b, c, d, e, f);
            return result == -1 ? -state.get(JAVA_INT, 0) : result;
        } catch (Throwable thrown) {
            throw CLibrary.unchecked(thrown);
        }
    }

    /** Returns -1 for any failure. Unlike {@link #invoke}, this allocates nothing even before it has been optimised. */
    long invokeBare(long a, long b, long c, long d, long e) {
        try {
            return (long) Bare.SYSCALL.invokeExact(number, a, b, c, d, e, 0L);
        } catch (Throwable thrown) {
            throw CLibrary.unchecked(thrown);
        }
    }

    /** As {@link #invoke} for frequent calls: it first tries without capturing errno, and repeats a failed call. */
    long invokeOften(long a, long b, long c, long d) {
        long result = invokeBare(a, b, c, d, 0);
        return result == -1 ? invoke(a, b, c, d, 0, 0) : result;
    }

    long checked(long a, long b, long c) throws SystemCallException {
        return check(invoke(a, b, c));
    }

    long checked(long a, long b, long c, long d, long e, long f) throws SystemCallException {
        return check(invoke(a, b, c, d, e, f));
    }

    long check(long result) throws SystemCallException {
        if (result < 0 && result >= -MAX_ERRNO) {
            throw new SystemCallException(name().toLowerCase(Locale.ROOT), (int) -result);
        }
        return result;
    }

    private static final class ThreadMemory {
        final MemorySegment scratch;
        final MemorySegment state;

        ThreadMemory() {
            long stateBytes = Linker.Option.captureStateLayout().byteSize();
            MemorySegment both = Arena.ofAuto().allocate(SCRATCH_BYTES + stateBytes, Long.BYTES);
            scratch = both.asSlice(0, SCRATCH_BYTES);
            state = both.asSlice(SCRATCH_BYTES);
        }
    }

    /** Linking loads hundreds of classes, so it waits for the first call. */
    private static final class Linked {
        static final ThreadLocal<ThreadMemory> MEMORY = ThreadLocal.withInitial(ThreadMemory::new);
        static final MethodHandle SYSCALL =
                link(Linker.Option.firstVariadicArg(1), Linker.Option.captureCallState("errno"));
    }

    private static final class Bare {
        static final MethodHandle SYSCALL = link(Linker.Option.firstVariadicArg(1));
    }

    private static MethodHandle link(Linker.Option... options) {
        FunctionDescriptor sevenWords = FunctionDescriptor.of(
                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow("syscall"), sevenWords, options);
    }
}
