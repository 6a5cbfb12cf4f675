package weft.device.internal;

import java.lang.foreign.MemorySegment;
import weft.device.ReliablePair;

/** A reliable queue pair that takes every operation as one work request, as {@code ibv_post_send} does. */
public interface WorkRequestPair extends ReliablePair {
    enum Kind {
        SEND,
        WRITE,
        READ,
        FETCH_ADD,
        COMPARE_AND_SWAP;

        /** Whether this is a read or an atomic, which the peer answers with data. */
        public boolean fetches() {
            return this != SEND && this != WRITE;
        }

        public boolean isAtomic() {
            return this == FETCH_ADD || this == COMPARE_AND_SWAP;
        }
    }

    /** Posts any operation. The operand is an atomic's addend or expected value. Unused arguments are 0. */
    boolean post(
            Kind kind,
            long id,
            MemorySegment buffer,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate,
            long operand,
            long replacement);

    @Override
    default boolean send(long id, MemorySegment source, long offset, int length, int key, int flags, int immediate) {
        return post(Kind.SEND, id, source, offset, length, key, 0, 0, flags, immediate, 0, 0);
    }

    @Override
    default boolean write(
            long id,
            MemorySegment source,
            long offset,
            int length,
            int key,
            long address,
            int remoteKey,
            int flags,
            int immediate) {
        return post(Kind.WRITE, id, source, offset, length, key, address, remoteKey, flags, immediate, 0, 0);
    }

    @Override
    default boolean read(
            long id, MemorySegment target, long offset, int length, int key, long address, int remoteKey, int flags) {
        return post(Kind.READ, id, target, offset, length, key, address, remoteKey, flags, 0, 0, 0);
    }

    @Override
    default boolean fetchAdd(
            long id, MemorySegment result, long offset, int key, long address, int remoteKey, long addend, int flags) {
        return post(Kind.FETCH_ADD, id, result, offset, Long.BYTES, key, address, remoteKey, flags, 0, addend, 0);
    }

    @Override
    default boolean compareAndSwap(
            long id,
            MemorySegment result,
            long offset,
            int key,
            long address,
            int remoteKey,
            long expected,
            long replacement,
            int flags) {
        Kind kind = Kind.COMPARE_AND_SWAP;
        return post(kind, id, result, offset, Long.BYTES, key, address, remoteKey, flags, 0, expected, replacement);
    }
}
