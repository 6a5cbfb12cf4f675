package weft.provider.support.link;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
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
     * Listens on each of the queue's devices that has the address. A port in use on any of them is an error.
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
                listeners.add(device.listen(address, id -> onRequest.accept(device, id)));
                serving.add(device);
                address = new InetSocketAddress(
                        local.getAddress(), listeners.getFirst().address().getPort());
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
}
