package weft.device.shm.memory;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;
import weft.device.shm.ring.RingEntry;

/** Memory that a peer names by key and address. */
public class KeyedMemory {
    public static final int READ = 1;
    public static final int WRITE = 2;
    public static final int ATOMIC = 4;

    public final MemorySegment memory;
    public final long address;
    public final long size;
    public final int key;
    public final int rights;

    KeyedMemory(MemorySegment memory, long address, int key, int rights) {
        this.memory = memory;
        this.address = address;
        this.size = memory.byteSize();
        this.key = key;
        this.rights = rights;
    }

    static int rights(Set<Access> access) {
        return (access.contains(Access.REMOTE_READ) ? READ : 0)
                | (access.contains(Access.REMOTE_WRITE) ? WRITE : 0)
                | (access.contains(Access.REMOTE_ATOMIC) ? ATOMIC : 0);
    }

    public static int rightFor(int kind) {
        return kind == RingEntry.WRITE ? WRITE : kind == RingEntry.READ ? READ : ATOMIC;
    }

    static boolean isWritable(int rights) {
        return (rights & (WRITE | ATOMIC)) != 0;
    }

    public final boolean covers(long start, int length) {
        long offset = start - address;
        return offset >= 0 && offset <= size - length;
    }

    public final boolean allows(int right, long start, int length) {
        return (rights & right) != 0 && covers(start, length);
    }
}
