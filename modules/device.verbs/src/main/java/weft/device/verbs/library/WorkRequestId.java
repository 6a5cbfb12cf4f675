package weft.device.verbs.library;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The {@code wr_id} that the adapter returns with a completion: the poster's serial number (30 bits), the kind of queue
 * (2) and the position in that queue (32). The caller's own id stays on the heap.
 *
 * <p>The kind is needed because a failed completion has no opcode. The serial number is needed because a queue pair's
 * number may be reused while its completions are still queued.
 */
public final class WorkRequestId {
    private static final long RECEIVE = 1L << 32;
    private static final long SHARED = 2L << 32;
    private static final int OWNER_SHIFT = 34;
    private static final AtomicInteger OWNERS = new AtomicInteger();

    private WorkRequestId() {}

    public static int newOwner() {
        return OWNERS.incrementAndGet() & (1 << (Long.SIZE - OWNER_SHIFT)) - 1;
    }

    public static long ofSend(int owner, int sequence) {
        return (long) owner << OWNER_SHIFT | Integer.toUnsignedLong(sequence);
    }

    public static long ofReceive(int owner) {
        return (long) owner << OWNER_SHIFT | RECEIVE;
    }

    public static long ofShared(int owner, int slot) {
        return (long) owner << OWNER_SHIFT | SHARED | slot;
    }

    public static int owner(long id) {
        return (int) (id >>> OWNER_SHIFT);
    }

    public static boolean isReceive(long id) {
        return (id & RECEIVE) != 0;
    }

    public static boolean isShared(long id) {
        return (id & SHARED) != 0;
    }

    public static int position(long id) {
        return (int) id;
    }
}
