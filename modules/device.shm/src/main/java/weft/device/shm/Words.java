package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Ordered access to aligned words of shared memory. */
final class Words {
    static final VarHandle INT = JAVA_INT.varHandle().withInvokeExactBehavior();
    static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private Words() {}

    /** Copies so that whoever sees the last byte sees them all. */
    static void copyInOrder(MemorySegment source, long from, MemorySegment target, long to, int length) {
        if (length > 0) {
            byte last = source.get(JAVA_BYTE, from + length - 1);
            MemorySegment.copy(source, from, target, to, length - 1);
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
