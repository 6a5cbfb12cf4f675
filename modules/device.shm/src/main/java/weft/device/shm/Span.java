package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;

/** Memory that a peer names by key and address. */
class Span {
    static final int READ = 1;
    static final int WRITE = 2;
    static final int ATOMIC = 4;

    final MemorySegment memory;
    final long address;
    final long size;
    final int key;
    final int rights;

    Span(MemorySegment memory, long address, int key, int rights) {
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

    static int rightFor(int kind) {
        return kind == Entry.WRITE ? WRITE : kind == Entry.READ ? READ : ATOMIC;
    }

    static boolean isWritable(int rights) {
        return (rights & (WRITE | ATOMIC)) != 0;
    }

    final boolean covers(long start, int length) {
        long offset = start - address;
        return offset >= 0 && offset <= size - length;
    }

    final boolean allows(int right, long start, int length) {
        return (rights & right) != 0 && covers(start, length);
    }
}
