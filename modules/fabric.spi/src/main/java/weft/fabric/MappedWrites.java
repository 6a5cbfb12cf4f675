package weft.fabric;

import java.lang.foreign.MemorySegment;
import weft.device.Access;

/**
 * Writes straight into buffers that the peer has mapped at offsets of its choice ({@code riomap} and {@code riowrite}).
 * The target gets no event, but stream bytes written afterwards arrive after the mapped writes. The side that writes
 * must have connected with the setting {@code rsocket.iomap_size} above 0.
 */
public interface MappedWrites {
    /**
     * Offers a region, allocated with {@link Access#REMOTE_WRITE}, at an offset. The peer learns of it before any stream
     * byte written later.
     *
     * @throws FabricException with {@link Reason#NO_RESOURCES} if the peer's table is full
     */
    void map(Region region, long offset) throws FabricException;

    /** Frees the table entry of the mapping at this offset. The peer is not told. */
    void unmap(long offset);

    /**
     * Writes to the peer's mapped offset as {@link ByteStream#write(MemorySegment, long, int)} writes to the stream.
     *
     * @throws FabricException with {@link Reason#ACCESS_DENIED}, if nothing is mapped there; the connection is
     *     unaffected
     */
    int write(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException;
}
