package weft.device.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.BitSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.internal.Addresses;
import weft.device.shm.link.ShmAcceptor;
import weft.device.shm.link.ShmLink;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.system.PortNames;
import weft.device.shm.system.ShmFailures;
import weft.device.shm.system.SocketNames;
import weft.linux.SystemCallException;

/** Listens on an IP address and port, and gives each caller a port of its own. */
final class ShmListener implements ConnectionListener, ShmLink.Events {
    private static final int FIRST_PORT = 1024;
    private static final int PORTS = 65536 - FIRST_PORT;

    // Free ports are picked above Linux's own ephemeral range, where TCP is unlikely to have the same number in use.
    private static final int FIRST_FREE_PORT = 61000;
    private static final int FREE_PORTS = 65536 - FIRST_FREE_PORT;

    private final ShmDevice device;
    private final InetSocketAddress address;
    private final Consumer<ConnectionId> onRequest;
    private final SocketNames.Bound marker;
    private final BitSet callerPorts = new BitSet();
    private int nextCallerPort;
    private @Nullable ShmAcceptor acceptor;
    private volatile boolean closed;

    private ShmListener(
            ShmDevice device, InetSocketAddress address, Consumer<ConnectionId> onRequest, SocketNames.Bound marker) {
        this.device = device;
        this.address = address;
        this.onRequest = onRequest;
        this.marker = marker;
    }

    static ShmListener open(ShmDevice device, InetSocketAddress local, Consumer<ConnectionId> onRequest)
            throws DeviceException {
        boolean anyPort = local.getPort() == 0;
        int start = Math.floorMod(device.sockets.host.randomLong(), FREE_PORTS);
        for (int i = 0; i < (anyPort ? FREE_PORTS : 1); i++) {
            int port = anyPort ? FIRST_FREE_PORT + (start + i) % FREE_PORTS : local.getPort();
            ShmListener listener = tryOpen(device, new InetSocketAddress(local.getAddress(), port), onRequest);
            if (listener != null) {
                return listener;
            }
        }
        throw new DeviceException(
                Fault.ADDRESS_IN_USE,
                "cannot listen on " + Addresses.text(local)
                        + ": the port is in use on shm; choose another, or 0 for a free one");
    }

    private static @Nullable ShmListener tryOpen(
            ShmDevice device, InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        SocketNames.Bound marker;
        try {
            marker = PortNames.claim(device.sockets.names, local.getAddress(), local.getPort());
        } catch (SystemCallException e) {
            throw ShmFailures.of("listen on " + Addresses.text(local), e);
        }
        if (marker == null) {
            return null;
        }
        ShmListener listener = new ShmListener(device, local, onRequest, marker);
        try {
            listener.acceptor =
                    ShmAcceptor.open(device.sockets, PortNames.name(local.getAddress(), local.getPort()), listener);
            return listener.acceptor == null ? null : listener;
        } finally {
            if (listener.acceptor == null) {
                marker.close();
            }
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void onGreeting(ShmLink link, ShmMessage greeting) {
        InetAddress called = calledAddress(greeting);
        int port = called == null ? -1 : takeCallerPort();
        if (called == null || port < 0) {
            link.close();
            return;
        }
        var local = new InetSocketAddress(called, address.getPort());
        var caller = new InetSocketAddress(called, port);
        var request =
                new ShmConnectionId(device, link, local, caller, greeting.privateData, () -> releaseCallerPort(port));
        device.sockets.host.execute(() -> {
            if (closed) {
                request.abandon();
            } else {
                onRequest.accept(request);
            }
        });
    }

    /**
     * Returns the IP address that was called, or null for a bad greeting. As with TCP, a caller can name only this
     * host's addresses.
     */
    private @Nullable InetAddress calledAddress(ShmMessage greeting) {
        if (greeting.type != ShmMessage.Type.REQUEST) {
            return null;
        }
        if (!address.getAddress().isAnyLocalAddress()) {
            return address.getAddress();
        }
        try {
            InetAddress called = InetAddress.getByAddress(greeting.host);
            return device.reaches(called) ? called : InetAddress.getLoopbackAddress();
        } catch (UnknownHostException _) {
            return null;
        }
    }

    private synchronized int takeCallerPort() {
        int free = callerPorts.nextClearBit(nextCallerPort);
        if (free >= PORTS) {
            free = callerPorts.nextClearBit(0);
        }
        if (free >= PORTS) {
            return -1;
        }
        callerPorts.set(free);
        nextCallerPort = free + 1;
        return FIRST_PORT + free;
    }

    private synchronized void releaseCallerPort(int port) {
        callerPorts.clear(port - FIRST_PORT);
    }

    @Override
    public synchronized void close() {
        if (!closed && acceptor != null) {
            closed = true;
            acceptor.close();
            marker.close();
        }
    }
}
