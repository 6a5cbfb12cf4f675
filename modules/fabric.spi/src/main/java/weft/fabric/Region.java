package weft.fabric;

import java.lang.foreign.MemorySegment;

/** Registered memory from {@link Fabric#allocate}. Thread-safe. */
public interface Region extends AutoCloseable {
    /** Returns the memory. A slice is as fast as the whole segment. */
    MemorySegment segment();

    /**
     * Releases the region, without waiting for operations in flight. If a local operation still uses the memory, it is
     * freed in the background after that operation has completed. Once it is freed, a peer's access fails. Using the
     * segment afterwards never crashes: its contents are undefined until the device has unmapped it, and from then on
     * an access throws {@link IllegalStateException}.
     */
    @Override
    void close();
}
