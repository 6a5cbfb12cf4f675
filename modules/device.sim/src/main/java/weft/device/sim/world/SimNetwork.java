package weft.device.sim.world;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;

/** The machines and queue pairs by address, and the latency, losses and partitions between them. */
public final class SimNetwork {
    final SimWorld world;

    private final List<SimNode> machines = new ArrayList<>();
    private final Map<InetAddress, SimNode> byAddress = new HashMap<>();
    private final Map<Integer, Attached> pairs = new HashMap<>();
    private final Set<Integer> cuts = new HashSet<>();
    private int lastPairNumber = 16;

    private record Attached(SimNode machine, QueuePairAddress address, SimResource pair) {}

    public SimNetwork(SimWorld world) {
        this.world = world;
    }

    public SimNode add(InetAddress address, DeviceModel model) {
        SimNode previous = byAddress.get(address);
        if (previous != null && previous.alive()) {
            throw new IllegalArgumentException("a live machine already has the address " + previous);
        }
        SimNode machine = new SimNode(this, address, machines.size() + 1, model);
        machines.add(machine);
        byAddress.put(address, machine);
        return machine;
    }

    public List<SimNode> machines() {
        return machines;
    }

    public @Nullable SimNode route(SimNode from, InetAddress to) {
        return from.owns(to) ? from : byAddress.get(to);
    }

    int newPairNumber() {
        return ++lastPairNumber;
    }

    public void attach(SimNode machine, QueuePairAddress address, SimResource pair) {
        pairs.put(address.number(), new Attached(machine, address, pair));
    }

    public void detach(QueuePairAddress address) {
        pairs.remove(address.number());
    }

    /** Finds a queue pair by its number and, as on InfiniBand or RoCE, either its LID or its GID. */
    public @Nullable SimResource pair(QueuePairAddress address) {
        Attached found = pairs.get(address.number());
        if (found == null || !found.machine.alive()) {
            return null;
        }
        QueuePairAddress own = found.address;
        boolean sameGid = own.gidHigh() == address.gidHigh() && own.gidLow() == address.gidLow();
        return sameGid || own.lid() == address.lid() ? found.pair : null;
    }

    public void cut(SimNode one, SimNode other, boolean cut) {
        if (cut) {
            cuts.add(between(one, other));
        } else {
            cuts.remove(between(one, other));
        }
    }

    public void healAll() {
        cuts.clear();
    }

    public boolean passes(SimNode from, SimNode to) {
        return !from.crashed() && !to.crashed() && (cuts.isEmpty() || !cuts.contains(between(from, to)));
    }

    private static int between(SimNode one, SimNode other) {
        return Math.min(one.lid, other.lid) << 16 | Math.max(one.lid, other.lid);
    }

    public long latency() {
        long usual = SimWorld.MICROSECOND + world.random.nextLong(2 * SimWorld.MICROSECOND);
        return world.strikes(SimHazard.DELAYS, 4) ? usual + world.upTo(2 * SimWorld.MILLISECOND) : usual;
    }

    /** The pause before trying again, when nothing has got through for {@code stuckNanos}. */
    public static long backOff(long stuckNanos) {
        return Math.clamp(stuckNanos, 10 * SimWorld.MICROSECOND, SimWorld.SECOND / 4);
    }

    /** Runs {@code arrival} once, twice or never. */
    public void sendDatagram(SimNode from, SimNode to, Runnable arrival) {
        if (!passes(from, to) || world.strikes(SimHazard.LOST_DATAGRAMS, 5)) {
            world.log(() -> from + " loses a datagram to " + to);
            return;
        }
        for (int copies = world.strikes(SimHazard.DOUBLED_DATAGRAMS, 5) ? 2 : 1; copies > 0; copies--) {
            long detour = world.strikes(SimHazard.REORDERED_DATAGRAMS, 3) ? world.upTo(SimWorld.MILLISECOND) : 0;
            from.lastDatagramAt = Math.max(from.lastDatagramAt, world.now() + latency());
            world.at(from.lastDatagramAt + detour, arrival);
        }
    }
}
