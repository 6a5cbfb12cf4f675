package weft.device.sim.host;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.ControlDatagrams;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNode;

/** A UDP socket. */
final class SimDatagrams extends WatchedSocket implements ControlDatagrams {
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
        if (world.strikes(SimHazard.STALLED_SOCKETS, 8)) {
            return false;
        }
        SimNode near = host.machine;
        InetSocketAddress sender = address.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(near.addressTowards(target.getAddress()), address.getPort())
                : address;
        Datagram datagram = new Datagram(sender, new byte[source.remaining()]);
        source.get(datagram.bytes());
        world.log(() -> this + " sends " + datagram.bytes().length + " bytes to port " + target.getPort());
        SimNode far = near.network.route(near, target.getAddress());
        if (far != null) {
            near.network.sendDatagram(near, far, () -> {
                if (far.udpPorts.find(target) instanceof SimDatagrams receiver) {
                    receiver.onDatagram(datagram);
                }
            });
        }
        return true;
    }

    private void onDatagram(Datagram datagram) {
        if (arrived.size() < BACKLOG) {
            arrived.add(datagram);
            changed();
        } else {
            dropped++;
        }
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
