package weft.provider.rsocket;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Arrays;
import weft.device.MemoryRegion;

/**
 * The bytes that the peer has written, and what it is owed for those that have been read.
 *
 * <p>Invariant: {@code read <= received <= granted <= read + size}, and at most {@code credits} writes are unread.
 */
final class ReceiveRing {
    private final MemoryRegion memory;
    private final int size;
    private final int half;
    private final int credits;
    // Where each unread write ends, as the low bits of a position in the stream.
    private int[] ends = new int[2];
    private int oldestEnd;
    private int newestEnd;
    private long granted;
    private long received;
    private long read;
    private int leftInHalf;
    private int readOffset;
    private int consumed;
    private int updateAt;

    /** The ring is the first {@code size} bytes of the region. */
    ReceiveRing(MemoryRegion memory, int size, int credits) {
        this.memory = memory;
        this.size = size;
        this.half = size / 2;
        this.credits = credits;
        this.granted = half;
        this.leftInHalf = half;
        this.updateAt = credits / 2;
    }

    int half() {
        return half;
    }

    long received() {
        return received;
    }

    int available() {
        return (int) (received - read);
    }

    void onData(int count) throws ProtocolException {
        if (count == 0 || count > leftInHalf || received + count > granted || newestEnd - oldestEnd == credits) {
            throw refusal(count);
        }
        received += count;
        leftInHalf = count == leftInHalf ? half : leftInHalf - count;
        if (newestEnd - oldestEnd == ends.length) {
            growEnds();
        }
        ends[newestEnd++ & (ends.length - 1)] = (int) received;
    }

    /** In two copies of a ring, every index finds what it found in one. */
    private void growEnds() {
        int length = ends.length;
        ends = Arrays.copyOf(ends, 2 * length);
        System.arraycopy(ends, 0, ends, length, length);
    }

    private ProtocolException refusal(int count) {
        return new ProtocolException(
                newestEnd - oldestEnd == credits
                        ? "the peer wrote more than the " + credits + " times that it had credit for"
                        : "the peer announced " + count + " bytes, where 1 to "
                                + Math.min(leftInHalf, granted - received) + " were allowed");
    }

    /** A mapping uses a sequence credit, and has no bytes to be read. */
    void onMapping() {
        consumed++;
    }

    int peek(MemorySegment target, long offset, int length) {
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

    void consume(int count) {
        read += count;
        readOffset += count < size - readOffset ? count : count - size;
        while (oldestEnd != newestEnd && ends[oldestEnd & (ends.length - 1)] - (int) read <= 0) {
            oldestEnd++;
            consumed++;
        }
    }

    boolean isUpdateDue() {
        return isGrantDue() || consumed - updateAt >= 0;
    }

    boolean isGrantDue() {
        return granted + half <= read + size;
    }

    /** Lends the next half, and returns its offset in the ring. */
    int grant() {
        assert isGrantDue() : "lent unread bytes";
        int offset = (int) (granted % size);
        granted += half;
        return offset;
    }

    /** Returns the sequence limit to announce. */
    int announce() {
        updateAt = consumed + credits / 2;
        return (consumed + credits) & Messages.SEQUENCE_MASK;
    }
}
