package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import weft.device.BufferAccess;
import weft.linux.Copies;

/** Moves bytes and words between segments. */
final class Transfers {
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private Transfers() {}

    /** As {@link BufferAccess#fromBuffer}, but faster for a long copy. */
    static void fromBuffer(MemorySegment buffer, long offset, MemorySegment target, long to, int length) {
        try {
            Copies.copy(buffer, offset, target, to, length, buffer);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** As {@link BufferAccess#toBuffer}, but faster for a long copy. */
    static void toBuffer(MemorySegment source, long from, MemorySegment buffer, long offset, int length) {
        try {
            Copies.copy(source, from, buffer, offset, length, buffer);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** Places a write's bytes from a program's buffer. */
    static void placeFromBuffer(
            MemorySegment buffer, long offset, MemorySegment target, long to, int length, boolean announced) {
        try {
            place(buffer, offset, target, to, length, announced, buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** Places a write's bytes in a program's region. */
    static void placeInBuffer(
            MemorySegment source, long from, MemorySegment buffer, long offset, int length, boolean announced) {
        try {
            place(source, from, buffer, offset, length, announced, buffer);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** Unless immediate data announces the bytes, whoever sees the last must see them all. */
    private static void place(
            MemorySegment source,
            long from,
            MemorySegment target,
            long to,
            int length,
            boolean announced,
            MemorySegment buffer) {
        if (announced || length == 0) {
            Copies.copy(source, from, target, to, length, buffer);
            BufferAccess.raiseFault(buffer);
        } else if (length >= Long.BYTES && (target.address() + to + length) % Long.BYTES == 0) {
            int most = length - Long.BYTES; // A program that watches the last word never sees half of it.
            long last = source.get(JAVA_LONG_UNALIGNED, from + most);
            Copies.copy(source, from, target, to, most, buffer);
            BufferAccess.raiseFault(buffer);
            VarHandle.releaseFence();
            target.set(JAVA_LONG_UNALIGNED, to + most, last);
        } else {
            byte last = source.get(JAVA_BYTE, from + length - 1);
            Copies.copy(source, from, target, to, length - 1, buffer);
            BufferAccess.raiseFault(buffer);
            VarHandle.releaseFence();
            target.set(JAVA_BYTE, to + length - 1, last);
        }
    }

    /** As {@link #atomic}, on a program's region. */
    static long atomicInBuffer(int kind, MemorySegment memory, long offset, long operand, long replacement) {
        BufferAccess.probe(memory, offset, Long.BYTES);
        try {
            long old = atomic(kind, memory, offset, operand, replacement);
            BufferAccess.raiseFault(memory);
            return old;
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, memory);
        }
    }

    /** Performs {@link Entry#FETCH_ADD} or {@link Entry#COMPARE_SWAP}, and returns the old value. */
    static long atomic(int kind, MemorySegment memory, long offset, long operand, long replacement) {
        return kind == Entry.FETCH_ADD
                ? (long) LONG.getAndAdd(memory, offset, operand)
                : (long) LONG.compareAndExchange(memory, offset, operand, replacement);
    }
}
