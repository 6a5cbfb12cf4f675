package weft.device.shm.ring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import weft.device.BufferAccess;
import weft.linux.Copies;

/** Moves bytes and words between segments. */
public final class ShmCopies {
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private ShmCopies() {}

    /** As {@link BufferAccess#fromBuffer}, but faster for a long copy. */
    static void fromBuffer(MemorySegment buffer, long offset, MemorySegment target, long to, int length) {
        copy(buffer, offset, target, to, length, buffer);
    }

    /** As {@link BufferAccess#toBuffer}, but faster for a long copy. */
    public static void toBuffer(MemorySegment source, long from, MemorySegment buffer, long offset, int length) {
        copy(source, from, buffer, offset, length, buffer);
    }

    private static void copy(
            MemorySegment source, long from, MemorySegment target, long to, int length, MemorySegment buffer) {
        try {
            Copies.copy(source, from, target, to, length, buffer);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /**
     * Copies the bytes of a remote write. Unless immediate data announces them, the last word or byte is stored last,
     * so that a program which watches it sees the whole write.
     *
     * @param buffer whichever of the two segments is the program's
     */
    public static void place(
            MemorySegment source,
            long from,
            MemorySegment target,
            long to,
            int length,
            boolean announced,
            MemorySegment buffer) {
        if (announced || length == 0) {
            copy(source, from, target, to, length, buffer);
            return;
        }
        try {
            if (length >= Long.BYTES && (target.address() + to + length) % Long.BYTES == 0) {
                int most = length - Long.BYTES; // A program that watches the last word never sees half of it.
                long last = source.get(JAVA_LONG_UNALIGNED, from + most);
                copy(source, from, target, to, most, buffer);
                VarHandle.releaseFence();
                target.set(JAVA_LONG_UNALIGNED, to + most, last);
            } else {
                byte last = source.get(JAVA_BYTE, from + length - 1);
                copy(source, from, target, to, length - 1, buffer);
                VarHandle.releaseFence();
                target.set(JAVA_BYTE, to + length - 1, last);
            }
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** As {@link #place}, into a program's region. */
    public static void placeInBuffer(
            MemorySegment source, long from, MemorySegment buffer, long offset, int length, boolean announced) {
        try {
            place(source, from, buffer, offset, length, announced, buffer);
            BufferAccess.raiseFault(buffer); // The last store may have faulted.
        } catch (InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** As {@link #atomic}, on a program's region. */
    public static long atomicInBuffer(int kind, MemorySegment memory, long offset, long operand, long replacement) {
        BufferAccess.probe(memory, offset, Long.BYTES);
        try {
            long old = atomic(kind, memory, offset, operand, replacement);
            BufferAccess.raiseFault(memory);
            return old;
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, memory);
        }
    }

    /** Performs {@link RingEntry#FETCH_ADD} or {@link RingEntry#COMPARE_SWAP}, and returns the old value. */
    public static long atomic(int kind, MemorySegment memory, long offset, long operand, long replacement) {
        return kind == RingEntry.FETCH_ADD
                ? (long) LONG.getAndAdd(memory, offset, operand)
                : (long) LONG.compareAndExchange(memory, offset, operand, replacement);
    }
}
