package weft.device.sim;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.QueuePairAddress;

/** A simulated computer with one address and one device. Any number of fabrics may run on it. */
public final class Machine {
    final Network network;
    final World world;
    final int lid;
    final Ports<SimListener> connectionPorts = new Ports<>(this);
    final Ports<SimSocketListener> tcpPorts = new Ports<>(this);
    final Ports<SimDatagrams> udpPorts = new Ports<>(this);
    long lastDatagramAt;

    private final InetAddress address;
    private final Personality personality;
    private final Set<Resource> open = new LinkedHashSet<>();
    private boolean alive = true;
    private boolean crashed;

    Machine(Network network, InetAddress address, int lid, Personality personality) {
        this.network = network;
        this.world = network.world;
        this.address = address;
        this.lid = lid;
        this.personality = personality;
    }

    /** Its address. */
    public InetAddress address() {
        return address;
    }

    /** The kind of its device. */
    public Personality personality() {
        return personality;
    }

    /** Its device, named {@code sim}, which also supplies the {@link Host}. */
    public DeviceProvider device() {
        return new SimDeviceProvider(this);
    }

    /** Whether it has been neither killed nor crashed. */
    public boolean alive() {
        return alive;
    }

    /**
     * Ends its programs as {@code kill -9} does: nothing of theirs runs again, and the kernel disconnects their
     * connections and resets their sockets. Abandon their objects; they do not count as leaks.
     */
    public void kill() {
        if (alive) {
            world.log(() -> this + " is killed");
            alive = false;
            List.copyOf(open).forEach(Resource::onKilled);
        }
    }

    /** Cuts its power: as {@link #kill}, but no peer is told, and nothing answers any more. */
    public void crash() {
        world.log(() -> this + " crashes");
        alive = false;
        crashed = true;
    }

    boolean crashed() {
        return crashed;
    }

    boolean owns(InetAddress candidate) {
        return candidate.isAnyLocalAddress() || candidate.isLoopbackAddress() || candidate.equals(address);
    }

    InetAddress addressTowards(InetAddress remote) {
        return remote.isLoopbackAddress() ? remote : address;
    }

    QueuePairAddress newPairAddress() {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        boolean v4 = bytes.remaining() == 4;
        long high = v4 ? 0 : bytes.getLong();
        long low = v4 ? 0xffffL << 32 | Integer.toUnsignedLong(bytes.getInt()) : bytes.getLong();
        return new QueuePairAddress(high, low, lid, network.newPairNumber());
    }

    void opened(Resource resource) {
        world.checkThread();
        open.add(resource);
    }

    /** Returns false if it had been closed already. */
    boolean closed(Resource resource) {
        world.checkThread();
        return open.remove(resource);
    }

    Stream<String> leaks() {
        return alive ? open.stream().map(Resource::toString) : Stream.empty();
    }

    /** Whether this memory lies in one of the regions here. */
    boolean allocated(MemorySegment memory) {
        return open.stream()
                .anyMatch(it -> it instanceof SimRegion region
                        && region.segment().scope().equals(memory.scope()));
    }

    void freeMemory() {
        for (Resource resource : open) {
            if (resource instanceof SimRegion region) {
                region.free();
            }
        }
    }

    @Override
    public String toString() {
        return address.getHostAddress();
    }
}
