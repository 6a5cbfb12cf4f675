package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;

/** Registered memory from {@link Fabric#allocate}, {@link Fabric#register} or {@link Fabric#share}. Thread-safe. */
public interface Region extends AutoCloseable {
    /** Returns the memory. A slice is as fast as the whole segment. */
    MemorySegment segment();

    /** What a peer may do once the {@linkplain RemoteAccess#expose(Region) whole region is exposed} to it. */
    Set<Access> access();

    /**
     * Releases the region and closes its {@link Exposure}s, without waiting for local operations in flight, which go
     * on. No peer's access touches memory from {@link Fabric#register} after this returns.
     *
     * <p>Memory that the fabric allocated or mapped is freed in the background, once no local operation uses it. A
     * peer's access fails from then on at the latest. Using such a segment afterwards never crashes: its contents are
     * undefined until the device has unmapped it, and from then on an access throws {@link IllegalStateException}.
     */
    @Override
    void close();
}
