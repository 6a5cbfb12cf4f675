package weft.sockets.route;

import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import weft.device.AllowedUsers;
import weft.device.Settings;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLinks;

/** One rsocket fabric for each device, opened at its first use. Thread-safe. */
final class Fabrics {
    private static final long CLOSING_CHECK_NANOS = 5_000_000;

    private final Map<String, String> settings;
    private final SocketLinks links;
    private final Map<String, Fabric> open = new ConcurrentHashMap<>();
    private final Map<String, FabricException> unusable = new ConcurrentHashMap<>();

    Fabrics(Map<String, String> settings, SocketLinks links) {
        this.settings = settings;
        this.links = links;
    }

    Fabric on(String device) throws FabricException {
        Fabric fabric = open.get(device);
        return fabric != null ? fabric : openOnce(device);
    }

    void close() {
        for (Fabric fabric : open.values()) {
            try {
                fabric.close();
            } catch (UncheckedIOException e) {
                // The sockets are closed, so there is no call left to fail.
                System.getLogger("weft").log(System.Logger.Level.WARNING, e.getMessage());
            }
        }
    }

    /** Waits for the connections that have been closed to deliver what they still hold. */
    void awaitClosing(Deadline deadline) {
        for (Fabric fabric : open.values()) {
            while (fabric.connections().list().stream().anyMatch(Fabrics::isClosing) && !deadline.hasPassed()) {
                LockSupport.parkNanos(CLOSING_CHECK_NANOS);
            }
        }
    }

    private static boolean isClosing(ConnectionInfo connection) {
        return connection.state().equals(EndpointState.CLOSING.name());
    }

    private synchronized Fabric openOnce(String device) throws FabricException {
        FabricException known = unusable.get(device);
        if (known != null) {
            throw known;
        }
        Fabric fabric = open.get(device);
        if (fabric == null) {
            try {
                fabric = create(device);
            } catch (FabricException e) {
                if (e.reason() != Reason.NO_RESOURCES) {
                    unusable.put(device, e);
                }
                throw e;
            }
            open.put(device, fabric);
        }
        return fabric;
    }

    private Fabric create(String device) throws FabricException {
        // Providers are found through this loader, and the fabric's threads must not keep a web application's.
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(Fabrics.class.getClassLoader());
        Fabric fabric = null;
        try {
            FabricBuilder builder = Fabric.builder().provider(Router.PROVIDER).device(device);
            settings.forEach((name, value) -> {
                if (!name.startsWith("sockets.")) {
                    builder.set(name, value);
                }
            });
            builder.set("rsocket.polling_time", "0"); // Links and selectors do their own spinning.
            builder.set("rsocket.iomap_size", "1"); // For the marks of a line.
            if (device.equals(Rules.SHM)) {
                // With either of these, whoever answers to an address need not be the holder of its TCP port.
                builder.set("shm.directory", "");
                if (Settings.of(settings).get(AllowedUsers.SETTING).allowsAnyone()) {
                    builder.set(AllowedUsers.SETTING.name(), "same");
                }
            }
            fabric = builder.open();
            if (device.equals(Rules.SHM)) {
                links.handOverOn(fabric);
            }
            return fabric;
        } catch (FabricException | IllegalArgumentException | IllegalCallerException e) {
            if (fabric != null) {
                fabric.close();
            }
            throw e instanceof FabricException known ? known : new FabricException(Reason.UNAVAILABLE, e.toString(), e);
        } finally {
            thread.setContextClassLoader(callers);
        }
    }
}
