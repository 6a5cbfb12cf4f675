package weft.conformance.device;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;

/** A listener, and the requests that it has received. */
final class Door {
    final ConnectionListener listener;

    private final Side side;
    private final Queue<ConnectionId> requests = new ConcurrentLinkedQueue<>();

    Door(Side side, InetSocketAddress address) throws IOException {
        this.side = side;
        listener = side.own(side.device.listen(address, request -> {
            requests.add(side.own(side.guarded(ConnectionId.class, request)));
            side.rouse();
        }));
    }

    InetSocketAddress address() {
        return listener.address();
    }

    ConnectionId next() {
        side.rig.await("a connection request", () -> !requests.isEmpty());
        return requests.remove();
    }
}
