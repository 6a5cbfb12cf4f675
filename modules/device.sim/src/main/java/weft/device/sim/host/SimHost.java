package weft.device.sim.host;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import weft.device.ControlDatagrams;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimPorts;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** One fabric's background thread, clock and sockets. */
public final class SimHost implements Host, SimResource {
    private static final long EPOCH_MICROS = 1_767_225_600_000_000L;

    public final SimNode machine;
    public final SimWorld world;

    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<WatchedSocket> sockets = new ArrayList<>();
    private long lastTaskAt;
    private boolean closed;

    public SimHost(SimNode machine) {
        this.machine = machine;
        this.world = machine.world;
        machine.opened(this);
    }

    @Override
    public long nanoTime() {
        // Every machine's clock has an origin of its own, and some are negative, as System.nanoTime's may be.
        return world.now() + (machine.lid % 2 == 0 ? -1000L : 1000L) * machine.lid * SimWorld.SECOND;
    }

    @Override
    public long epochMicros() {
        return EPOCH_MICROS + world.now() / SimWorld.MICROSECOND;
    }

    @Override
    public long randomLong() {
        return world.random.nextLong();
    }

    @Override
    public void execute(Runnable task) {
        if (running()) {
            lastTaskAt = Math.max(lastTaskAt, world.now() + world.threadDelay());
            world.at(lastTaskAt, this::runTask);
            tasks.add(task);
        }
    }

    private void runTask() {
        Runnable task = tasks.poll();
        if (task != null && machine.alive()) {
            task.run();
        }
    }

    @Override
    public Timer schedule(long delayNanos, Runnable task) {
        return world.after(Math.clamp(delayNanos, 0, Long.MAX_VALUE / 2) + world.threadDelay(), () -> {
            if (running()) {
                task.run();
            }
        });
    }

    @Override
    public void park(long nanos) {
        world.park(nanos);
    }

    @Override
    public void unpark(Thread thread) {
        world.unpark();
    }

    @Override
    public boolean realTime() {
        return false;
    }

    @Override
    public InetAddress lookUp(String name) throws UnknownHostException {
        try {
            return InetAddress.ofLiteral(name.equals("localhost") ? "127.0.0.1" : name);
        } catch (IllegalArgumentException _) {
            throw new UnknownHostException(name + ": a simulation knows only localhost and IP addresses");
        }
    }

    @Override
    public ControlListener listen(InetSocketAddress local, Runnable onReady) throws IOException {
        return new SimSocketListener(this, choose(machine.tcpPorts, local), onReady);
    }

    @Override
    public ControlSocket connect(InetSocketAddress remote) throws IOException {
        checkOpen();
        return SimSocket.connect(this, remote);
    }

    @Override
    public ControlDatagrams bind(InetSocketAddress local, Runnable onReady) throws IOException {
        return new SimDatagrams(this, choose(machine.udpPorts, local), onReady);
    }

    private InetSocketAddress choose(SimPorts ports, InetSocketAddress local) throws IOException {
        checkOpen();
        try {
            return ports.choose(local);
        } catch (DeviceException e) {
            // These are the JDK's messages, by which callers tell the two cases apart.
            throw new BindException(
                    e.fault() == Fault.ADDRESS_IN_USE ? "Address already in use" : "Cannot assign requested address");
        }
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("the fabric has been closed");
        }
    }

    boolean running() {
        return !closed && machine.alive();
    }

    void add(WatchedSocket socket) {
        sockets.add(socket);
        machine.opened(socket);
    }

    void remove(WatchedSocket socket) {
        sockets.remove(socket);
        machine.closed(socket);
    }

    void serveListeners() {
        for (WatchedSocket socket : List.copyOf(sockets)) {
            if (socket instanceof SimSocketListener) {
                socket.serveIfReady();
            }
        }
    }

    @Override
    public void close() {
        if (!machine.closed(this)) {
            return;
        }
        while (!tasks.isEmpty() && !world.inEvent()) {
            world.run(this::runTask);
        }
        closed = true;
        List.copyOf(sockets).forEach(WatchedSocket::close);
    }

    @Override
    public String toString() {
        return machine + " host";
    }
}
