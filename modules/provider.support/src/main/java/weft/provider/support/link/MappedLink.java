package weft.provider.support.link;

import java.lang.foreign.MemorySegment;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Region;

/** {@link MappedWrites} as a link implements them: while established, and with the lock held. */
public interface MappedLink {
    /** See {@link MappedWrites#map}. */
    void map(Region region, long offset) throws FabricException;

    /** See {@link MappedWrites#unmap}. */
    void unmap(long offset);

    /** See {@link MappedWrites#write}. */
    int write(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException;
}
