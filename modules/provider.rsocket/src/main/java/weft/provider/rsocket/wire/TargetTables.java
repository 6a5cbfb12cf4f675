package weft.provider.rsocket.wire;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The memory in which the peer tells this side where to write: slots of address, key and length, and then mappings of
 * offset, address, key and length. The peer writes them in this side's byte order.
 */
public final class TargetTables {
    public static final int SLOTS = 2;
    public static final int MAPPING_BYTES = Long.BYTES + RemoteSpan.BYTES;

    private static final int KEY = 8;
    private static final int LENGTH = 12;

    private final MemorySegment memory;

    public TargetTables(MemorySegment memory) {
        this.memory = memory;
    }

    public static int bytes(int mappings) {
        return SLOTS * RemoteSpan.BYTES + mappings * MAPPING_BYTES;
    }

    /** Returns a slot's length and zeroes it, so that each grant is seen once. 0 means that none has come. */
    public int takeLength(int slot) {
        long at = (long) slot * RemoteSpan.BYTES + LENGTH;
        int length = memory.get(ValueLayout.JAVA_INT, at);
        VarHandle.acquireFence(); // The length is written last.
        if (length != 0) {
            memory.set(ValueLayout.JAVA_INT, at, 0);
        }
        return length;
    }

    public long address(int slot) {
        return memory.get(ValueLayout.JAVA_LONG, (long) slot * RemoteSpan.BYTES);
    }

    public int key(int slot) {
        return memory.get(ValueLayout.JAVA_INT, (long) slot * RemoteSpan.BYTES + KEY);
    }

    /** A copy of one mapping's bytes. */
    public ByteBuffer mapping(int index) {
        return ByteBuffer.wrap(memory.asSlice(bytes(index), MAPPING_BYTES).toArray(ValueLayout.JAVA_BYTE))
                .order(ByteOrder.nativeOrder());
    }
}
