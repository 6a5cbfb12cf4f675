package weft.provider.support.datagram;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A datagram endpoint's peers, by id and by a key of three words. Finding one by its key allocates nothing. */
final class PeerTable {
    private final Map<Long, DatagramPeer> byId = new LinkedHashMap<>();
    private final Map<DatagramPeer, Key> keys = new HashMap<>();
    // Several peers may share a key. Datagrams are attributed to the last in the list.
    private final Map<Key, List<DatagramPeer>> byKey = new HashMap<>();
    private final Key probe = new Key();

    /** Comparable, so that keys which a peer chose to collide cost only logarithmic time. */
    private static final class Key implements Comparable<Key> {
        private long high;
        private long low;
        private long rest;

        Key set(long newHigh, long newLow, long newRest) {
            high = newHigh;
            low = newLow;
            rest = newRest;
            return this;
        }

        @Override
        public int compareTo(Key other) {
            if (high != other.high) {
                return Long.compare(high, other.high);
            }
            return low != other.low ? Long.compare(low, other.low) : Long.compare(rest, other.rest);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && compareTo(key) == 0;
        }

        @Override
        public int hashCode() {
            return Long.hashCode((high * 31 + low) * 0x9e3779b97f4a7c15L + rest);
        }
    }

    int size() {
        return byId.size();
    }

    List<DatagramPeer> all() {
        return List.copyOf(byId.values());
    }

    void add(DatagramPeer peer) {
        byId.put(peer.id(), peer);
    }

    @Nullable
    DatagramPeer get(long id) {
        return byId.get(id);
    }

    @Nullable
    DatagramPeer find(long high, long low, long rest) {
        List<DatagramPeer> same = byKey.get(probe.set(high, low, rest));
        return same == null ? null : same.getLast();
    }

    List<DatagramPeer> findAll(long high, long low, long rest) {
        return List.copyOf(byKey.getOrDefault(probe.set(high, low, rest), List.of()));
    }

    void index(DatagramPeer peer, long high, long low, long rest) {
        Key key = new Key().set(high, low, rest);
        keys.put(peer, key);
        List<DatagramPeer> same = byKey.computeIfAbsent(key, _ -> new ArrayList<>(1));
        same.add(peer.asked ? same.size() : 0, peer);
    }

    void remove(DatagramPeer peer) {
        byId.remove(peer.id());
        Key key = keys.remove(peer);
        if (key != null) {
            byKey.computeIfPresent(key, (_, same) -> same.remove(peer) && same.isEmpty() ? null : same);
        }
    }
}
