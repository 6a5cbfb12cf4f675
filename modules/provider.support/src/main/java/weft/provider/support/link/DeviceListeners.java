package weft.provider.support.link;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;

/** Listens with connection identifiers on the same port of several devices. */
public final class DeviceListeners {
    private static final int FREE_PORT_TRIES = 32;

    private DeviceListeners() {}

    /**
     * Listens on each of the queue's devices that has the address. A port in use on any of them is an error, unless
     * an iWARP adapter of this listener took it from TCP. The adapter then keeps its own address, where it answers the tcp
     * device too, but gives up the wildcard, of which it would serve one interface only.
     *
     * @param onRequest called on the host's thread
     */
    public static BoundPort listen(
            InetSocketAddress local, RequestSink requests, BiConsumer<Device, ConnectionId> onRequest)
            throws DeviceException {
        return listen(local, requests.candidates(), false, onRequest);
    }

    /**
     * As above, for a listener that is not the program's.
     *
     * @param denialFails whether a device that denies the port is an error too, and not passed over
     */
    public static BoundPort listen(
            InetSocketAddress local,
            List<Device> candidates,
            boolean denialFails,
            BiConsumer<Device, ConnectionId> onRequest)
            throws DeviceException {
        for (int tries = 1; ; tries++) {
            try {
                return listenOnAll(local, candidates, denialFails, onRequest);
            } catch (DeviceException e) {
                // The port that the first device picked may be taken on another.
                if (e.fault() != Fault.ADDRESS_IN_USE || local.getPort() != 0 || tries == FREE_PORT_TRIES) {
                    throw e;
                }
            }
        }
    }

    private static BoundPort listenOnAll(
            InetSocketAddress local,
            List<Device> candidates,
            boolean denialFails,
            BiConsumer<Device, ConnectionId> onRequest)
            throws DeviceException {
        List<ConnectionListener> listeners = new ArrayList<>();
        List<Device> serving = new ArrayList<>();
        Runnable release = () -> listeners.forEach(ConnectionListener::close);
        InetSocketAddress address = local;
        DeviceException skipped = null;
        for (Device device : candidates) {
            try {
                ConnectionListener added =
                        listenBeside(listeners, serving, device, address, id -> onRequest.accept(device, id));
                if (added != null) {
                    listeners.add(added);
                    serving.add(device);
                    address = new InetSocketAddress(
                            local.getAddress(), added.address().getPort());
                }
            } catch (DeviceException e) {
                if (e.fault() != Fault.BAD_ADDRESS
                        && e.fault() != Fault.UNAVAILABLE
                        && (denialFails || e.fault() != Fault.DENIED)) {
                    release.run();
                    throw e;
                }
                skipped = skipped == null ? e : skipped;
            }
        }
        if (listeners.isEmpty()) {
            throw Objects.requireNonNull(skipped);
        }
        return new BoundPort(address, List.copyOf(serving), release);
    }

    /** Listens on one more device, or returns null if an earlier iWARP listener stands in for it. */
    private static @Nullable ConnectionListener listenBeside(
            List<ConnectionListener> listeners,
            List<Device> serving,
            Device device,
            InetSocketAddress address,
            Consumer<ConnectionId> onRequest)
            throws DeviceException {
        try {
            return device.listen(address, onRequest);
        } catch (DeviceException e) {
            if (e.fault() != Fault.ADDRESS_IN_USE
                    || listeners.isEmpty()
                    || !listeners.getLast().isIwarp()) {
                throw e;
            } else if (!address.getAddress().isAnyLocalAddress()) {
                return null;
            }
        }
        listeners.removeLast().close();
        Device dropped = serving.removeLast();
        ConnectionListener instead = device.listen(address, onRequest);
        System.getLogger("weft")
                .log(
                        System.Logger.Level.WARNING,
                        "the listener on port " + address.getPort() + " leaves out " + dropped.name()
                                + ", whose iWARP adapter needs the port of " + device.name()
                                + "; listen on the adapter's address to use it");
        return instead;
    }
}
