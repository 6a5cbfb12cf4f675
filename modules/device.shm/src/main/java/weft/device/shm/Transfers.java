package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import weft.linux.Copies;

/** Moves bytes and words between segments. */
final class Transfers {
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private Transfers() {}

    /** Places a write's bytes. Unless immediate data announces them, whoever sees the last must see them all. */
    static void place(MemorySegment source, long from, MemorySegment target, long to, int length, boolean announced) {
        if (announced || length == 0) {
            Copies.copy(source, from, target, to, length);
        } else if (length >= Long.BYTES && (target.address() + to + length) % Long.BYTES == 0) {
            int most = length - Long.BYTES; // A program that watches the last word never sees half of it.
            long last = source.get(JAVA_LONG_UNALIGNED, from + most);
            Copies.copy(source, from, target, to, most);
            VarHandle.releaseFence();
            target.set(JAVA_LONG_UNALIGNED, to + most, last);
        } else {
            byte last = source.get(JAVA_BYTE, from + length - 1);
            Copies.copy(source, from, target, to, length - 1);
            VarHandle.releaseFence();
            target.set(JAVA_BYTE, to + length - 1, last);
        }
    }

    /** Performs {@link Entry#FETCH_ADD} or {@link Entry#COMPARE_SWAP}, and returns the old value. */
    static long atomic(int kind, MemorySegment memory, long offset, long operand, long replacement) {
        return kind == Entry.FETCH_ADD
                ? (long) LONG.getAndAdd(memory, offset, operand)
                : (long) LONG.compareAndExchange(memory, offset, operand, replacement);
    }
}
