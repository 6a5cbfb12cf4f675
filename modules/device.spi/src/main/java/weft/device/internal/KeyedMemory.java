package weft.device.internal;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;
import weft.device.MemoryRegion;

/** Memory that a peer names by key and address. It has the accessors of a {@link MemoryRegion}. */
public class KeyedMemory {
    public static final int READ = 1;
    public static final int WRITE = 2;
    public static final int ATOMIC = 4;

    public final MemorySegment memory;
    public final long address;
    public final long size;
    public final int key;
    public final int rights;
    private final long localAddress;

    protected KeyedMemory(MemorySegment memory, long address, int key, int rights) {
        this.memory = memory;
        this.address = address;
        this.size = memory.byteSize();
        this.key = key;
        this.rights = rights;
        localAddress = memory.address();
    }

    public static int rights(Set<Access> access) {
        return (access.contains(Access.REMOTE_READ) ? READ : 0)
                | (access.contains(Access.REMOTE_WRITE) ? WRITE : 0)
                | (access.contains(Access.REMOTE_ATOMIC) ? ATOMIC : 0);
    }

    public static boolean isWritable(int rights) {
        return (rights & (WRITE | ATOMIC)) != 0;
    }

    public final boolean covers(long start, int length) {
        long offset = start - address;
        return offset >= 0 && offset <= size - length;
    }

    public final boolean allows(int right, long start, int length) {
        return (rights & right) != 0 && covers(start, length);
    }

    /** Whether a local buffer lies inside this memory. */
    public final boolean holds(MemorySegment buffer, long offset, int length) {
        return buffer.isNative() && covers(buffer.address() + offset - localAddress + address, length);
    }

    public final MemorySegment segment() {
        return memory;
    }

    public final long address() {
        return address;
    }

    public final int localKey() {
        return key;
    }

    public int remoteKey() {
        return key;
    }
}
