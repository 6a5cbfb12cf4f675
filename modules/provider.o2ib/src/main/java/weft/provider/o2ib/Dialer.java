package weft.provider.o2ib;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/** Asks a listener for a connection on one device, again and again while it negotiates. Its user keeps the deadline. */
final class Dialer {
    // Enough for version, stamp, depth and fragments. A listener that objects further gets pauses.
    private static final int PROMPT_RETRIES = 5;

    private final Site site;
    private final Device device;
    private final InetSocketAddress remote;
    private final Negotiation negotiation;
    private final ToLongFunction<InetAddress> ownNid;
    private final Watchdog.Patience patience;
    private final BackOff backOff;

    private int retries;
    private @Nullable Attempt attempt;
    private Host.@Nullable Timer pause;
    private @Nullable InetSocketAddress local;
    private @Nullable Connection connection;
    private @Nullable IOException failure;

    /** {@code ownNid} gives this side's NID for the local address of the route. */
    Dialer(
            Site site,
            Device device,
            InetSocketAddress remote,
            Negotiation negotiation,
            ToLongFunction<InetAddress> ownNid,
            Watchdog.Patience patience) {
        this.site = site;
        this.device = device;
        this.remote = remote;
        this.negotiation = negotiation;
        this.ownNid = ownNid;
        this.patience = patience;
        this.backOff = new BackOff(site.host());
        dial();
    }

    /** Hands the connection over, or returns null if there is none yet. */
    @Nullable
    Connection poll() throws IOException {
        if (failure != null) {
            throw failure;
        }
        Connection made = connection;
        connection = null;
        return made;
    }

    /** This end of the latest attempt, once it has a route. */
    @Nullable
    InetSocketAddress localAddress() {
        return local;
    }

    boolean isPausing() {
        return pause != null;
    }

    /** Gives up, unless the connection has been handed over. */
    void close() {
        if (pause != null) {
            pause.cancel();
            pause = null;
        }
        abandon();
        if (connection != null) {
            connection.close();
            connection.discard();
            connection = null;
        }
    }

    private void dial() {
        try {
            attempt = new Attempt();
        } catch (DeviceException e) {
            failure = e;
        }
    }

    private void abandon() {
        if (attempt != null) {
            attempt.close();
            attempt = null;
        }
    }

    private void retry(byte[] rejection) throws FabricException {
        abandon();
        boolean promptly = negotiation.giveWay(Rejection.decode(rejection));
        site.fabric().counters().increment("o2ib_retries");
        if (promptly && retries++ < PROMPT_RETRIES) {
            dial();
            return;
        }
        pause = site.after(backOff.next(), () -> {
            if (pause != null) {
                pause = null;
                dial();
            }
        });
    }

    /** One request. Once it has been accepted, it passes the connection manager's last event on to the port. */
    private final class Attempt implements ConnectionHandler {
        private final ConnectionId id;
        private @Nullable Port port;
        private @Nullable Terms offer;
        private boolean over;

        Attempt() throws DeviceException {
            id = device.resolve(remote, this); // Its events wait for the lock, which the caller holds.
        }

        @Override
        public void onResolved() {
            step(() -> {
                local = id.localAddress();
                offer = negotiation.offer(
                        ownNid.applyAsLong(local.getAddress()), id.adapter().limits());
                port = new Port(site, id, offer);
                id.connect(site.tuning().encode(MessageType.CONNREQ, offer), Port.PATH);
            });
        }

        @Override
        public void onEstablished(byte[] privateData) {
            step(() -> {
                Terms terms = Negotiation.agree(Objects.requireNonNull(offer), privateData);
                Objects.requireNonNull(port).onEstablished();
                local = id.localAddress();
                connection = new Connection(site, port, terms, patience);
                attempt = null;
                over = true;
            });
        }

        @Override
        public void onRejected(byte[] privateData) {
            step(() -> retry(privateData));
        }

        @Override
        public void onFailed(DeviceException cause) {
            step(() -> {
                throw cause;
            });
        }

        @Override
        public void onDisconnected() {
            step(() -> {
                throw new FabricException(Reason.CONNECTION_LOST, "the peer hung up before it answered");
            });
            site.locked(() -> {
                if (port != null) {
                    port.onHangUp(null);
                }
            });
        }

        private void step(Session.Step step) {
            site.locked(() -> {
                try {
                    if (!over) {
                        step.run();
                    }
                } catch (IOException e) {
                    abandon();
                    failure = e;
                }
            });
        }

        void close() {
            over = true;
            if (port != null) {
                port.discard();
            } else {
                id.close();
            }
        }
    }
}
