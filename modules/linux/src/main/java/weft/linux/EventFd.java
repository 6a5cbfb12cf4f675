package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** A descriptor that is readable from when it is signalled until it is cleared. Never share it with a peer. */
public final class EventFd {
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
}
