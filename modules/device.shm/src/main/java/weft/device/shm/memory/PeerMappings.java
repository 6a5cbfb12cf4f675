package weft.device.shm.memory;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.shm.ring.RingMemory;
import weft.device.shm.ring.ShmChannel;

/** The peer's regions that one queue pair has mapped and can access directly. Not thread-safe. */
public final class PeerMappings {
    private final ShmChannel channel;
    private PeerMapping[] mappings = new PeerMapping[0];
    private @Nullable PeerMapping lastUsed;

    public PeerMappings(ShmChannel channel) {
        this.channel = channel;
    }

    /** Returns null if the operation has to go through the ring, for the peer to check. */
    public @Nullable PeerMapping find(int key, int right, long address, int length) {
        PeerMapping mapping = lastUsed != null && lastUsed.key == key ? lastUsed : search(key);
        return mapping != null && mapping.allows(right, address, length) && isGranted(mapping) ? mapping : null;
    }

    private boolean isGranted(PeerMapping mapping) {
        return RingMemory.acquireInt(channel.peerGrantAddress(mapping.index)) == mapping.key;
    }

    private @Nullable PeerMapping search(int key) {
        for (PeerMapping mapping : mappings) {
            if (mapping.key == key) {
                lastUsed = mapping;
                return mapping;
            }
        }
        return null;
    }

    /** Adds new mappings, and unmaps those that are replaced or that the peer has revoked. */
    public void update(List<PeerMapping> arrivals) {
        List<PeerMapping> all = new ArrayList<>(Arrays.asList(mappings));
        all.addAll(arrivals);
        List<PeerMapping> kept = new ArrayList<>();
        BitSet taken = new BitSet();
        for (PeerMapping mapping : all.reversed()) {
            if (isGranted(mapping) && !taken.get(mapping.index)) {
                taken.set(mapping.index);
                kept.add(mapping);
            } else {
                mapping.unmap();
            }
        }
        lastUsed = null;
        mappings = kept.toArray(new PeerMapping[0]);
    }

    public void unmap() {
        Arrays.stream(mappings).forEach(PeerMapping::unmap);
        lastUsed = null;
        mappings = new PeerMapping[0];
    }
}
