package weft.device.verbs;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The 64 bits that the adapter returns with a completion: who posted (30), to which kind of queue (2) and where in it (32).
 * The caller's own id stays on the heap. A failed completion has no opcode, and a queue pair's number may be used again
 * while its completions are still in a ring, so both facts must travel here.
 */
final class RequestId {
    private static final long RECEIVE = 1L << 32;
    private static final long SHARED = 2L << 32;
    private static final int OWNER_SHIFT = 34;
    private static final AtomicInteger OWNERS = new AtomicInteger();

    private RequestId() {}

    static int newOwner() {
        return OWNERS.incrementAndGet() & (1 << (Long.SIZE - OWNER_SHIFT)) - 1;
    }

    static long ofSend(int owner, int sequence) {
        return (long) owner << OWNER_SHIFT | Integer.toUnsignedLong(sequence);
    }

    static long ofReceive(int owner) {
        return (long) owner << OWNER_SHIFT | RECEIVE;
    }

    static long ofShared(int owner, int slot) {
        return (long) owner << OWNER_SHIFT | SHARED | slot;
    }

    static int owner(long id) {
        return (int) (id >>> OWNER_SHIFT);
    }

    static boolean isReceive(long id) {
        return (id & RECEIVE) != 0;
    }

    static boolean isShared(long id) {
        return (id & SHARED) != 0;
    }

    static int position(long id) {
        return (int) id;
    }
}
