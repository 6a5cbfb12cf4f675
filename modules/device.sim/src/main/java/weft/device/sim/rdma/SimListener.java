package weft.device.sim.rdma;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.sim.world.SimResource;

/** A listening connection identifier. */
final class SimListener implements ConnectionListener, SimResource {
    final SimDevice device;

    private final InetSocketAddress address;
    private final Consumer<ConnectionId> onRequest;
    private final Queue<SimConnectionId> waiting = new ArrayDeque<>();

    SimListener(SimDevice device, InetSocketAddress address, Consumer<ConnectionId> onRequest) {
        this.device = device;
        this.address = address;
        this.onRequest = onRequest;
        device.machine.connectionPorts.bind(address, this);
        device.machine.opened(this);
    }

    void offer(SimConnectionId request) {
        waiting.add(request);
        device.host.execute(() -> {
            if (waiting.remove(request)) {
                onRequest.accept(request);
            }
        });
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        device.machine.connectionPorts.release(address, this);
        device.machine.closed(this);
        while (!waiting.isEmpty()) {
            waiting.remove().close();
        }
    }

    @Override
    public String toString() {
        return device.machine + " listener " + address.getPort();
    }
}
