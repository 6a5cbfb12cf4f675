package weft.fabric;

import java.lang.foreign.MemorySegment;

/** Registered memory from {@link Fabric#allocate}. Thread-safe. */
public interface Region extends AutoCloseable {
    /** The memory. Slices of it are as fast. */
    MemorySegment segment();

    /**
     * Frees the memory as soon as no local operation is using it. From then on a peer's access fails. Using the
     * segment afterwards never crashes: it throws {@link IllegalStateException} once the device has let go of the
     * addresses, which may be later, and until then its contents mean nothing.
     */
    @Override
    void close();
}
