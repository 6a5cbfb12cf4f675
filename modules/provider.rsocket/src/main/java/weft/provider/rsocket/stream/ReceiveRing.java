package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import weft.base.collections.LongFifo;
import weft.device.MemoryRegion;

/**
 * The buffer that the peer writes into, and the count of what has been read from it.
 *
 * <p>Invariant: {@code read <= received <= granted <= read + size}, and at most {@code credits} writes are unread.
 */
public final class ReceiveRing {
    private final MemoryRegion memory;
    private final int size;
    private final int half;
    private final int credits;
    // The position in the stream at which each unread write ends.
    private final LongFifo ends = new LongFifo(2);
    private long granted;
    private long received;
    private long read;
    private int leftInHalf;
    private int readOffset;
    private int consumed;

    /** The ring is the first {@code size} bytes of the region. */
    ReceiveRing(MemoryRegion memory, int size, int credits) {
        this.memory = memory;
        this.size = size;
        this.half = size / 2;
        this.credits = credits;
        this.granted = half;
        this.leftInHalf = half;
    }

    int half() {
        return half;
    }

    long received() {
        return received;
    }

    public int available() {
        return (int) (received - read);
    }

    void onData(int count) throws ProtocolException {
        if (count == 0 || count > leftInHalf || received + count > granted || ends.size() == credits) {
            throw refusal(count);
        }
        received += count;
        leftInHalf = count == leftInHalf ? half : leftInHalf - count;
        ends.add(received);
    }

    private ProtocolException refusal(int count) {
        return new ProtocolException(
                ends.size() == credits
                        ? "the peer wrote more than the " + credits + " times that it had credit for"
                        : "the peer announced " + count + " bytes, where 1 to "
                                + Math.min(leftInHalf, granted - received) + " were allowed");
    }

    /** A mapping uses a sequence credit, and has no bytes to be read. */
    void onMapping() {
        consumed++;
    }

    public int peek(MemorySegment target, long offset, int length) {
        int count = Math.min(length, available());
        if (count > 0) {
            int first = Math.min(count, size - readOffset);
            memory.copyTo(readOffset, target, offset, first);
            if (first < count) {
                memory.copyTo(0, target, offset + first, count - first);
            }
        }
        return count;
    }

    public void consume(int count) {
        read += count;
        readOffset += count < size - readOffset ? count : count - size;
        while (!ends.isEmpty() && ends.peek() <= read) {
            ends.remove();
            consumed++;
        }
    }

    /** Returns how many of the peer's credits have been freed so far. The count wraps. */
    int consumed() {
        return consumed;
    }

    boolean isGrantDue() {
        return granted + half <= read + size;
    }

    /** Grants the next half to the peer, and returns its offset in the ring. */
    int grant() {
        assert isGrantDue() : "granted unread bytes";
        int offset = (int) (granted % size);
        granted += half;
        return offset;
    }
}
