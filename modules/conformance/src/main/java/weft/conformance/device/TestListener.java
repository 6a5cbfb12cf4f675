package weft.conformance.device;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;

/** A listener, and the requests that it has received. */
final class TestListener {
    final ConnectionListener bound;

    private final Side side;
    private final Queue<ConnectionId> requests = new ConcurrentLinkedQueue<>();

    TestListener(Side side, InetSocketAddress address) throws IOException {
        this.side = side;
        bound = side.own(side.device.listen(address, request -> {
            requests.add(side.own(side.guarded(ConnectionId.class, request)));
            side.wakeTester();
        }));
    }

    InetSocketAddress address() {
        return bound.address();
    }

    ConnectionId next() {
        side.rig.await("a connection request", () -> !requests.isEmpty());
        return requests.remove();
    }
}
