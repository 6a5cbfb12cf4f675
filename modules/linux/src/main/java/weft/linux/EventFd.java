package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;

/** A descriptor that is readable from when it is signalled until it is cleared. Never share it with a peer. */
public final class EventFd {
    private static final long POLLIN = 1;

    private EventFd() {}

    /** Returns a new, non-blocking descriptor. */
    public static int create() throws SystemCallException {
        return (int) Syscall.EVENTFD2.checked(0, Linux.O_CLOEXEC | Linux.O_NONBLOCK, 0);
    }

    /** Makes the descriptor readable. */
    public static void signal(int descriptor) {
        MemorySegment count = Syscall.scratch();
        count.set(JAVA_LONG, 0, 1);
        Syscall.WRITE.invoke(descriptor, count.address(), Long.BYTES);
    }

    /** Clears the descriptor, and returns whether it had been signalled. */
    public static boolean clear(int descriptor) {
        return Syscall.READ.invoke(descriptor, Syscall.scratch().address(), Long.BYTES) > 0;
    }

    /**
     * Sleeps until another descriptor is readable, this one is signalled, or the time is up. Clears the signal, and returns
     * whether the other descriptor is readable. May return early.
     */
    public static boolean awaitEither(int descriptor, int other, long nanos) {
        MemorySegment call = Syscall.scratch(); // Two struct pollfd, and then a struct timespec.
        call.set(JAVA_LONG, 0, POLLIN << Integer.SIZE | other);
        call.set(JAVA_LONG, 8, POLLIN << Integer.SIZE | descriptor);
        call.set(JAVA_LONG, 16, nanos / 1_000_000_000);
        call.set(JAVA_LONG, 24, nanos % 1_000_000_000);
        Syscall.PPOLL.invokeBare(call.address(), 2, call.address() + 16, 0, 0);
        boolean readable = (call.get(JAVA_SHORT, 6) & POLLIN) != 0;
        if (call.get(JAVA_SHORT, 14) != 0) {
            clear(descriptor);
        }
        return readable;
    }
}
