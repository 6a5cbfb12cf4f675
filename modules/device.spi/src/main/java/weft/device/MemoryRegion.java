package weft.device;

import java.lang.foreign.MemorySegment;

/** Registered memory. Thread-safe. */
public interface MemoryRegion extends AutoCloseable {
    /** Stands for the local key of memory that needs none. No region has it. */
    int NO_KEY = -1;

    /** The memory, accessible to every thread. */
    MemorySegment segment();

    /** The address by which a peer names the first byte. */
    long address();

    /** The key for local buffers inside this region. */
    int localKey();

    /** The key that a peer presents. */
    int remoteKey();

    /**
     * Copies out bytes that a peer has written, in the way that is fastest for this memory.
     *
     * @throws BadBufferException if the target cannot be written
     */
    default void copyTo(long offset, MemorySegment target, long targetOffset, int length) {
        BufferAccess.toBuffer(segment(), offset, target, targetOffset, length);
    }

    /**
     * Makes both keys invalid, but keeps the memory until {@link #close}. May be called again. A device that cannot part
     * the two does nothing.
     */
    default void invalidate() {}

    /**
     * Makes both keys invalid, and frees memory that the device allocated, now or soon. Using the segment once it has
     * been freed throws {@link IllegalStateException}. No peer's access touches
     * {@linkplain ProtectionDomain#register registered} memory after this returns. May be called with a work queue's
     * lock held. No receive into the region may be outstanding, because some drivers copy a small message only when
     * it is polled.
     */
    @Override
    void close();
}
