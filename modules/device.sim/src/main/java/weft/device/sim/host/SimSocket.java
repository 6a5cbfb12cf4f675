package weft.device.sim.host;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ControlSocket;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimLink;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimWorld;

/** One end of a TCP connection. */
final class SimSocket extends WatchedSocket implements ControlSocket {
    private static final int WINDOW = 64 * 1024;

    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private final Queue<ByteBuffer> arrived = new ArrayDeque<>();
    private final SimLink link;
    private @Nullable SimSocket peer;
    private @Nullable IOException failure;
    private int unreadByPeer;
    private boolean connected;
    private boolean ended;
    private boolean watchesReads;
    private boolean watchesWrites;

    private SimSocket(SimHost host, InetSocketAddress local, InetSocketAddress remote, SimNode far) {
        super(host, () -> {});
        this.local = local;
        this.remote = remote;
        this.link = new SimLink(host.machine, far, () -> fail(new SocketException("Connection timed out")));
    }

    static SimSocket connect(SimHost host, InetSocketAddress remote) throws IOException {
        SimNode near = host.machine;
        SimNode far = near.network.route(near, remote.getAddress());
        if (far == null) {
            throw new NoRouteToHostException("No route to host");
        }
        SimSocket socket = new SimSocket(host, near.tcpPorts.towards(remote.getAddress()), remote, far);
        host.world.log(() -> socket + " connects");
        socket.link.send(socket.stall(), () -> socket.arrive(far));
        return socket;
    }

    private void arrive(SimNode far) {
        if (!(far.tcpPorts.find(remote) instanceof SimSocketListener listener)) {
            world.after(far.network.latency(), () -> fail(new ConnectException("Connection refused")));
            return;
        }
        SimSocket accepted = new SimSocket(listener.host, /* local= */ remote, /* remote= */ local, host.machine);
        peer = accepted;
        accepted.peer = this;
        accepted.connected = true;
        accepted.link.send(() -> {
            connected = true;
            changed();
        });
        listener.offer(accepted);
    }

    @Override
    public void watch(boolean readable, boolean writable, Runnable onReady) {
        watchesReads = readable;
        watchesWrites = writable;
        this.onReady = onReady;
        changed();
    }

    @Override
    boolean ready() {
        boolean readable = failure != null || ended || !arrived.isEmpty();
        boolean writable = failure != null || (connected && unreadByPeer < WINDOW);
        return (watchesReads && readable) || (watchesWrites && writable);
    }

    @Override
    public boolean finishConnect() throws IOException {
        if (closed || !connected) {
            checkUsable();
        }
        return connected;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        if (closed || arrived.isEmpty()) {
            checkUsable();
        }
        SimSocket writer = connectedPeer();
        int count = 0;
        for (int room = shorten(target.remaining()); count < room && !arrived.isEmpty(); ) {
            ByteBuffer piece = arrived.element();
            int length = Math.min(piece.remaining(), room - count);
            target.put(piece.slice(piece.position(), length));
            count += length;
            if (!piece.position(piece.position() + length).hasRemaining()) {
                arrived.remove();
            }
        }
        writer.unreadByPeer -= count;
        writer.changed();
        return count == 0 && ended && arrived.isEmpty() ? -1 : count;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        if (connected && world.strikes(SimHazard.RESET_SOCKETS, 20)) {
            reset();
        }
        checkUsable();
        SimSocket reader = connectedPeer();
        byte[] bytes = new byte[shorten(Math.min(source.remaining(), WINDOW - unreadByPeer))];
        if (bytes.length > 0) {
            source.get(bytes);
            unreadByPeer += bytes.length;
            world.log(() -> this + " writes " + bytes.length + " bytes");
            link.send(stall(), () -> reader.onBytes(bytes));
        }
        return bytes.length;
    }

    private void onBytes(byte[] bytes) {
        if (closed) {
            reset();
        } else if (failure == null) {
            arrived.add(ByteBuffer.wrap(bytes));
            changed();
        }
    }

    private int shorten(int length) {
        return length > 1 && world.strikes(SimHazard.STALLED_SOCKETS, 2) ? world.random.nextInt(1, length) : length;
    }

    private long stall() {
        return world.strikes(SimHazard.STALLED_SOCKETS, 4) ? world.upTo(50 * SimWorld.MILLISECOND) : 0;
    }

    void reset() {
        fail(new SocketException("Connection reset"));
        tellPeer(other -> other.fail(new SocketException("Connection reset")));
    }

    private void fail(IOException cause) {
        if (failure == null && !closed) {
            world.log(() -> this + " fails: " + cause.getMessage());
            failure = cause;
            changed();
        }
    }

    private void tellPeer(Consumer<SimSocket> news) {
        link.send(() -> {
            if (peer != null) {
                news.accept(peer);
            }
        });
    }

    private void checkUsable() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (failure != null) {
            throw failure;
        }
    }

    private SimSocket connectedPeer() {
        if (!connected || peer == null) {
            throw new NotYetConnectedException();
        }
        return peer;
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    void release() {
        world.log(() -> this + " closes");
        if (!arrived.isEmpty()) {
            reset();
        } else if (failure == null) {
            tellPeer(other -> {
                other.ended = true;
                other.changed();
            });
        }
    }

    @Override
    public String toString() {
        return host.machine + " TCP socket " + local.getPort() + ">" + remote.getPort();
    }
}
