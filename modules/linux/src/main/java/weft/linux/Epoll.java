package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A set of watched descriptors. Any thread may change it; one thread at a time may wait. */
public final class Epoll implements AutoCloseable {
    /** There is something to read or accept. */
    public static final int READABLE = 0x1;
    /** There is room to write. */
    public static final int WRITABLE = 0x4;
    /** An error or a hang-up. Always reported. */
    public static final int ENDED = 0x8 | 0x10;
    /** Report changes only. */
    public static final int EDGE = 1 << 31;

    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int MODIFY = 3;
    private static final int BATCH = 64;

    // Only x86-64 packs struct epoll_event.
    private static final long TOKEN = Linux.isArm() ? 8 : 4;
    private static final long EVENT_BYTES = TOKEN + Long.BYTES;

    private final MemorySegment ready = Arena.ofAuto().allocate(BATCH * EVENT_BYTES, Long.BYTES);
    private final int descriptor;

    public Epoll() throws SystemCallException {
        descriptor = (int) Syscall.EPOLL_CREATE1.checked(Linux.O_CLOEXEC, 0, 0);
    }

    /** Starts to watch a descriptor. The token comes back with its events. */
    public void add(int watched, int events, long token) throws SystemCallException {
        Syscall.EPOLL_CTL.check(control(ADD, watched, events, token));
    }

    /** Changes what a descriptor is watched for. */
    public void modify(int watched, int events, long token) throws SystemCallException {
        Syscall.EPOLL_CTL.check(control(MODIFY, watched, events, token));
    }

    /** Stops watching a descriptor, if it was watched. */
    public void remove(int watched) {
        control(DELETE, watched, 0, 0);
    }

    /** Waits, for ever if the time is negative, and returns how many descriptors are ready. May return 0 early. */
    public int await(int millis) throws SystemCallException {
        long count = Syscall.EPOLL_PWAIT.invokeBare(descriptor, ready.address(), BATCH, millis, 0);
        if (count < 0) {
            count = Syscall.EPOLL_PWAIT.invoke(descriptor, ready.address(), BATCH, 0, 0, 0);
        }
        return count == -Errno.EINTR ? 0 : (int) Syscall.EPOLL_PWAIT.check(count);
    }

    /** The events of one result of the last wait. */
    public int events(int index) {
        return ready.get(JAVA_INT, index * EVENT_BYTES);
    }

    /** The token of one result of the last wait. */
    public long token(int index) {
        return ready.get(JAVA_LONG_UNALIGNED, index * EVENT_BYTES + TOKEN);
    }

    /** Call once, when nobody uses the set any more. */
    @Override
    public void close() {
        Linux.close(descriptor);
    }

    private long control(int operation, int watched, int events, long token) {
        MemorySegment event = Syscall.scratch();
        event.set(JAVA_INT, 0, events);
        event.set(JAVA_LONG_UNALIGNED, TOKEN, token);
        return Syscall.EPOLL_CTL.invoke(descriptor, operation, watched, event.address(), 0, 0);
    }
}
