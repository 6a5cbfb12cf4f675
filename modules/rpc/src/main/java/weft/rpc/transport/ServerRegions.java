package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.fabric.Exposure;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;

/** The memory that a server's program has opened to remote access, by address. Thread-safe. */
public final class ServerRegions {
    private final NavigableMap<Long, Entry> byAddress = new ConcurrentSkipListMap<>();

    private final class Entry implements Region {
        final Region region;

        Entry(Region region) {
            this.region = region;
        }

        @Override
        public MemorySegment segment() {
            return region.segment();
        }

        @Override
        public Set<Access> access() {
            return region.access();
        }

        @Override
        public void close() {
            byAddress.remove(segment().address(), this);
            region.close();
        }
    }

    /** A part of a region that every client may read anyway, so that there is nothing to revoke. */
    private record SharedPart(RemoteRegion remote) implements Exposure {
        @Override
        public void close() {}
    }

    /** Returns the region, in a form whose close also removes it from here. */
    public Region add(Region region) {
        var entry = new Entry(region);
        byAddress.put(region.segment().address(), entry);
        return entry;
    }

    public boolean holds(MemorySegment part) {
        return find(part) != null;
    }

    /** Lets a channel's peer at this memory, or returns null if the payload has to travel in frames. */
    public @Nullable Exposure expose(Channel channel, MemorySegment part, Access right) {
        RemoteAccess remote = channel.remote();
        Region region = remote == null ? null : find(part);
        if (remote == null
                || region == null
                || (right != Access.REMOTE_READ && region.segment().isReadOnly())) {
            return null;
        }
        long offset = part.address() - region.segment().address();
        try {
            if (!region.access().contains(right)) {
                return remote.expose(region, offset, part.byteSize(), right);
            }
            RemoteRegion whole = remote.expose(region);
            return new SharedPart(new RemoteRegion(whole.address() + offset, part.byteSize(), whole.key()));
        } catch (FabricException | IllegalStateException _) {
            // The provider cannot reach such memory, the adapter has no room, or the region has just closed.
            return null;
        }
    }

    private @Nullable Region find(MemorySegment part) {
        Map.Entry<Long, Entry> below = part.isNative() ? byAddress.floorEntry(part.address()) : null;
        if (below == null) {
            return null;
        }
        Region region = below.getValue().region;
        return part.address() - below.getKey() <= region.segment().byteSize() - part.byteSize() ? region : null;
    }
}
