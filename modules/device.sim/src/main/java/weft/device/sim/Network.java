package weft.device.sim;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;

/** Who is where, and what lies between them. */
final class Network {
    final World world;

    private final List<Machine> machines = new ArrayList<>();
    private final Map<InetAddress, Machine> byAddress = new HashMap<>();
    private final Map<Integer, SimPair> pairs = new HashMap<>();
    private final Set<Integer> cuts = new HashSet<>();
    private int lastPairNumber = 16;

    Network(World world) {
        this.world = world;
    }

    Machine add(InetAddress address, Personality personality) {
        Machine previous = byAddress.get(address);
        if (previous != null && previous.alive()) {
            throw new IllegalArgumentException("a live machine already has the address " + previous);
        }
        Machine machine = new Machine(this, address, machines.size() + 1, personality);
        machines.add(machine);
        byAddress.put(address, machine);
        world.log(() -> machine + " starts with a device like " + personality);
        return machine;
    }

    List<Machine> machines() {
        return machines;
    }

    @Nullable
    Machine route(Machine from, InetAddress to) {
        return from.owns(to) ? from : byAddress.get(to);
    }

    int newPairNumber() {
        return ++lastPairNumber;
    }

    void attach(SimPair pair) {
        pairs.put(pair.address.number(), pair);
    }

    void detach(SimPair pair) {
        pairs.remove(pair.address.number());
    }

    /** Finds a queue pair by its number and, as on InfiniBand or RoCE, either its LID or its GID. */
    @Nullable
    SimPair pair(QueuePairAddress address) {
        SimPair pair = pairs.get(address.number());
        if (pair == null || !pair.machine.alive()) {
            return null;
        }
        QueuePairAddress own = pair.address;
        boolean sameGid = own.gidHigh() == address.gidHigh() && own.gidLow() == address.gidLow();
        return sameGid || own.lid() == address.lid() ? pair : null;
    }

    void cut(Machine one, Machine other, boolean cut) {
        if (cut) {
            cuts.add(between(one, other));
        } else {
            cuts.remove(between(one, other));
        }
    }

    void healAll() {
        cuts.clear();
    }

    boolean passes(Machine from, Machine to) {
        return !from.crashed() && !to.crashed() && (cuts.isEmpty() || !cuts.contains(between(from, to)));
    }

    private static int between(Machine one, Machine other) {
        return Math.min(one.lid, other.lid) << 16 | Math.max(one.lid, other.lid);
    }

    long latency() {
        long usual = World.MICROSECOND + world.random.nextLong(2 * World.MICROSECOND);
        return world.strikes(Hazard.DELAYS, 4) ? usual + world.upTo(2 * World.MILLISECOND) : usual;
    }

    /** The pause before trying again, when nothing has got through for {@code stuckNanos}. */
    static long backOff(long stuckNanos) {
        return Math.clamp(stuckNanos, 10 * World.MICROSECOND, World.SECOND / 4);
    }

    /** Runs {@code arrival} once, twice or never. */
    void sendDatagram(Machine from, Machine to, Runnable arrival) {
        if (!passes(from, to) || world.strikes(Hazard.LOST_DATAGRAMS, 5)) {
            world.log(() -> from + " loses a datagram to " + to);
            return;
        }
        for (int copies = world.strikes(Hazard.DOUBLED_DATAGRAMS, 5) ? 2 : 1; copies > 0; copies--) {
            long detour = world.strikes(Hazard.REORDERED_DATAGRAMS, 3) ? world.upTo(World.MILLISECOND) : 0;
            from.lastDatagramAt = Math.max(from.lastDatagramAt, world.now() + latency());
            world.at(from.lastDatagramAt + detour, arrival);
        }
    }
}
