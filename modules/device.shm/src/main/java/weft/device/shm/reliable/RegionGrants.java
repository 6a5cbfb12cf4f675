package weft.device.shm.reliable;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.shm.link.ShmLink;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.memory.ShmRegion;
import weft.device.shm.ring.ShmChannel;

/** The regions that one queue pair has granted to its peer. Thread-safe; takes a region's monitor inside its own. */
final class RegionGrants implements ShmRegion.Grantee {
    private final ShmChannel channel;
    private final ShmLink link;
    private final List<@Nullable ShmRegion> granted = new ArrayList<>(2);

    RegionGrants(ShmChannel channel, ShmLink link) {
        this.channel = channel;
        this.link = link;
    }

    /**
     * Grants a region in the handshake. The message takes the region's only descriptor, so no other peer can map it.
     */
    synchronized void grantExclusively(ShmRegion region, ShmMessage handshake) {
        synchronized (region) {
            if (region.isGrantable() && handshake.hasRoomForGrant()) {
                handshake.addGrant(enter(region, granted.size()), region.takeFile());
            }
        }
    }

    /** Grants a region whose key the peer has presented. If that fails, the peer goes on using the ring. */
    synchronized void grant(ShmRegion region) {
        int free = granted.indexOf(null);
        int index = free >= 0 ? free : granted.size();
        if (index == ShmChannel.GRANTS || granted.contains(region)) {
            return;
        }
        synchronized (region) {
            if (!region.isGrantable()) {
                return;
            }
            ShmMessage message = new ShmMessage(ShmMessage.Type.GRANT);
            message.addGrant(enter(region, index), region.file());
            if (link.send(message) != 0) {
                granted.set(index, null);
                region.removeGrantee(this);
            }
        }
    }

    /** Clearing the key revokes the grant at once. The message only prompts the peer to unmap the region. */
    @Override
    public synchronized void revoke(ShmRegion region) {
        int index = granted.indexOf(region);
        if (index >= 0) {
            granted.set(index, null);
            channel.publishGrant(index, 0);
            link.send(new ShmMessage(ShmMessage.Type.GRANT));
        }
    }

    synchronized void close() {
        for (ShmRegion region : granted) {
            if (region != null) {
                region.removeGrantee(this);
            }
        }
        granted.clear();
    }

    private PeerMapping.Grant enter(ShmRegion region, int index) {
        if (index == granted.size()) {
            granted.add(region);
        } else {
            granted.set(index, region);
        }
        region.addGrantee(this);
        channel.publishGrant(index, region.key);
        int rights = region.isAllocated() ? region.rights : region.rights | PeerMapping.PLAIN_FILE;
        return new PeerMapping.Grant(index, region.key, rights, region.address, region.size);
    }
}
