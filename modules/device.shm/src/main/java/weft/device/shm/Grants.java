package weft.device.shm;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The regions that one queue pair has granted to its peer. Thread-safe; takes a region's monitor inside its own. */
final class Grants implements Region.Grantee {
    private final Channel channel;
    private final Link link;
    private final List<@Nullable Region> lent = new ArrayList<>(2);

    Grants(Channel channel, Link link) {
        this.channel = channel;
        this.link = link;
    }

    /**
     * Grants a region in the handshake. The message takes the region's only descriptor, so no other peer can map it.
     */
    synchronized void lendForGood(Region region, Message handshake) {
        synchronized (region) {
            if (region.isLendable() && handshake.hasRoomForGrant()) {
                handshake.addGrant(enter(region, lent.size()), region.takeFile());
            }
        }
    }

    /** Grants a region whose key the peer has presented. If that fails, the peer goes on using the ring. */
    synchronized void lend(Region region) {
        int free = lent.indexOf(null);
        int index = free >= 0 ? free : lent.size();
        if (index == Channel.GRANTS || lent.contains(region)) {
            return;
        }
        synchronized (region) {
            if (!region.isLendable()) {
                return;
            }
            Message message = new Message(Message.Type.GRANT);
            message.addGrant(enter(region, index), region.file());
            if (link.send(message) != 0) {
                lent.set(index, null);
                region.removeBorrower(this);
            }
        }
    }

    /** Clearing the key revokes the grant at once. The message only prompts the peer to unmap the region. */
    @Override
    public synchronized void revoke(Region region) {
        int index = lent.indexOf(region);
        if (index >= 0) {
            lent.set(index, null);
            channel.showGrant(index, 0);
            link.send(new Message(Message.Type.GRANT));
        }
    }

    synchronized void close() {
        for (Region region : lent) {
            if (region != null) {
                region.removeBorrower(this);
            }
        }
        lent.clear();
    }

    private Window.Grant enter(Region region, int index) {
        if (index == lent.size()) {
            lent.add(region);
        } else {
            lent.set(index, region);
        }
        region.addBorrower(this);
        channel.showGrant(index, region.key);
        return new Window.Grant(index, region.key, region.rights, region.address, region.size);
    }
}
