package weft.device.sim;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.ControlDatagrams;

/** A UDP socket. */
final class SimDatagrams extends Watched implements ControlDatagrams {
    private static final int BACKLOG = 256;

    private final InetSocketAddress address;
    private final Queue<Datagram> arrived = new ArrayDeque<>();
    private long dropped;

    private record Datagram(InetSocketAddress sender, byte[] bytes) {}

    SimDatagrams(SimHost host, InetSocketAddress address, Runnable onReady) {
        super(host, onReady);
        this.address = address;
        host.machine.udpPorts.bind(address, this);
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public boolean send(ByteBuffer source, InetSocketAddress target) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (world.strikes(Hazard.STALLED_SOCKETS, 8)) {
            return false;
        }
        Machine near = host.machine;
        InetSocketAddress sender = address.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(near.addressTowards(target.getAddress()), address.getPort())
                : address;
        Datagram datagram = new Datagram(sender, new byte[source.remaining()]);
        source.get(datagram.bytes());
        world.log(() -> this + " sends " + datagram.bytes().length + " bytes to port " + target.getPort());
        Machine far = near.network.route(near, target.getAddress());
        if (far != null) {
            near.network.sendDatagram(near, far, () -> {
                SimDatagrams receiver = far.udpPorts.find(target);
                if (receiver != null && receiver.arrived.size() < BACKLOG) {
                    receiver.arrived.add(datagram);
                    receiver.changed();
                } else if (receiver != null) {
                    receiver.dropped++;
                }
            });
        }
        return true;
    }

    @Override
    public @Nullable InetSocketAddress receive(ByteBuffer target) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        Datagram datagram = arrived.poll();
        if (datagram == null) {
            return null;
        }
        target.put(datagram.bytes(), 0, Math.min(datagram.bytes().length, target.remaining()));
        return datagram.sender();
    }

    @Override
    public long dropped() {
        return dropped;
    }

    @Override
    boolean ready() {
        return !arrived.isEmpty();
    }

    @Override
    void release() {
        host.machine.udpPorts.release(address, this);
    }

    @Override
    public String toString() {
        return host.machine + " UDP socket " + address.getPort();
    }
}
