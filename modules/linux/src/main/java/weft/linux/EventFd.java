package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** A descriptor that is readable from when it is signalled until it is cleared. Never share one with a peer. */
public final class EventFd {
    private EventFd() {}

    /** Returns a new, non-blocking one. */
    public static int create() throws SystemCallException {
        return (int) Call.EVENTFD2.checked(0, Linux.O_CLOEXEC | Linux.O_NONBLOCK, 0);
    }

    /** Makes it readable. */
    public static void signal(int descriptor) {
        MemorySegment count = Call.scratch();
        count.set(JAVA_LONG, 0, 1);
        Call.WRITE.invoke(descriptor, count.address(), Long.BYTES);
    }

    /** Returns whether it had been signalled. */
    public static boolean clear(int descriptor) {
        return Call.READ.invoke(descriptor, Call.scratch().address(), Long.BYTES) > 0;
    }
}
