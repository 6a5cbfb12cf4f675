package weft.device.sim.host;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.ControlListener;
import weft.device.ControlSocket;

/** A listening TCP socket. */
final class SimSocketListener extends WatchedSocket implements ControlListener {
    private final InetSocketAddress address;
    private final Queue<SimSocket> backlog = new ArrayDeque<>();
    private boolean paused;

    SimSocketListener(SimHost host, InetSocketAddress address, Runnable onReady) {
        super(host, onReady);
        this.address = address;
        host.machine.tcpPorts.bind(address, this);
    }

    void offer(SimSocket socket) {
        backlog.add(socket);
        changed();
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public @Nullable ControlSocket accept() {
        return backlog.poll();
    }

    @Override
    public void pause(boolean paused) {
        this.paused = paused;
        changed();
    }

    @Override
    boolean ready() {
        return !paused && !backlog.isEmpty();
    }

    @Override
    void release() {
        host.machine.tcpPorts.release(address, this);
        for (SimSocket socket = backlog.poll(); socket != null; socket = backlog.poll()) {
            socket.reset();
            socket.close();
        }
    }

    @Override
    public String toString() {
        return host.machine + " TCP listener " + address.getPort();
    }
}
