package weft.provider.rsocket;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The layout of the memory in which a side is told where it may write: slots of address, key and length, and then
 * mappings of offset, address, key and length. The peer writes them, in the byte order of their owner.
 */
final class Tables {
    static final int SLOTS = 2;
    static final int MAPPING_BYTES = Long.BYTES + Span.BYTES;

    private static final int KEY = 8;
    private static final int LENGTH = 12;

    private final MemorySegment memory;

    Tables(MemorySegment memory) {
        this.memory = memory;
    }

    static int bytes(int mappings) {
        return SLOTS * Span.BYTES + mappings * MAPPING_BYTES;
    }

    /** Returns a slot's length and zeroes it, so that each grant is seen once. 0 means that none has come. */
    int takeLength(int slot) {
        long at = (long) slot * Span.BYTES + LENGTH;
        int length = memory.get(ValueLayout.JAVA_INT, at);
        VarHandle.acquireFence(); // The length is written last.
        if (length != 0) {
            memory.set(ValueLayout.JAVA_INT, at, 0);
        }
        return length;
    }

    long address(int slot) {
        return memory.get(ValueLayout.JAVA_LONG, (long) slot * Span.BYTES);
    }

    int key(int slot) {
        return memory.get(ValueLayout.JAVA_INT, (long) slot * Span.BYTES + KEY);
    }

    /** A copy of one mapping's bytes. */
    ByteBuffer mapping(int index) {
        return ByteBuffer.wrap(memory.asSlice(bytes(index), MAPPING_BYTES).toArray(ValueLayout.JAVA_BYTE))
                .order(ByteOrder.nativeOrder());
    }
}
