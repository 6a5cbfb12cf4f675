package weft.fabric;

import java.lang.foreign.MemorySegment;

/** Registered memory from {@link Fabric#allocate}. Thread-safe. */
public interface Region extends AutoCloseable {
    /** The memory. Slices of it are as fast. */
    MemorySegment segment();

    /**
     * Frees the memory as soon as no local operation is using it. From then on a peer's access fails, and using the
     * segment throws {@link IllegalStateException}.
     */
    @Override
    void close();
}
