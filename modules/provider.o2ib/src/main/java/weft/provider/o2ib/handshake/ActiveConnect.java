package weft.provider.o2ib.handshake;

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
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.O2ibConnection.TimeoutMode;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibQueuePair;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.support.link.Session;

/**
 * The connecting side of the handshake on one device. It sends a new CONNREQ after each rejection that can be
 * negotiated. The owner keeps the deadline.
 */
public final class ActiveConnect {
    // This allows one rejection each for version, stamp, depth and fragments. Further retries back off.
    private static final int PROMPT_RETRIES = 5;

    private final O2ibEnvironment env;
    private final Device device;
    private final InetSocketAddress remote;
    private final Negotiation negotiation;
    private final ToLongFunction<InetAddress> ownNid;
    private final TimeoutMode timeoutMode;
    private final ReconnectBackoff backOff;

    private int retries;
    private @Nullable Attempt attempt;
    private Host.@Nullable Timer pause;
    private @Nullable InetSocketAddress local;
    private @Nullable O2ibConnection connection;
    private @Nullable IOException failure;

    /** {@code ownNid} gives this side's NID for the local address of the route. */
    public ActiveConnect(
            O2ibEnvironment env,
            Device device,
            InetSocketAddress remote,
            Negotiation negotiation,
            ToLongFunction<InetAddress> ownNid,
            TimeoutMode timeoutMode) {
        this.env = env;
        this.device = device;
        this.remote = remote;
        this.negotiation = negotiation;
        this.ownNid = ownNid;
        this.timeoutMode = timeoutMode;
        this.backOff = new ReconnectBackoff(env.host());
        dial();
    }

    /** Hands the connection over, or returns null if there is none yet. */
    public @Nullable O2ibConnection poll() throws IOException {
        if (failure != null) {
            throw failure;
        }
        O2ibConnection made = connection;
        connection = null;
        return made;
    }

    /** The local address of the latest attempt, or null until a route is resolved. */
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    public boolean isPausing() {
        return pause != null;
    }

    /** Gives up, unless the connection has been handed over. */
    public void close() {
        if (pause != null) {
            pause.cancel();
            pause = null;
        }
        abandon();
        if (connection != null) {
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
        boolean promptly = negotiation.onRejected(RejectMessage.decode(rejection));
        env.counters().increment("o2ib_retries");
        if (promptly && retries++ < PROMPT_RETRIES) {
            dial();
            return;
        }
        pause = env.after(backOff.next(), () -> {
            pause = null;
            dial();
        });
    }

    /** One CONNREQ. After the CONNACK, this handler forwards the disconnection to the queue pair. */
    private final class Attempt implements ConnectionHandler {
        private final ConnectionId id;
        private @Nullable O2ibQueuePair pair;
        private @Nullable ConnectionParams offer;
        private boolean over;

        Attempt() throws DeviceException {
            id = device.resolve(remote, this); // The id's events wait for the lock, which the caller holds.
        }

        @Override
        public void onResolved() {
            step(() -> {
                local = id.localAddress();
                offer = negotiation.offer(
                        ownNid.applyAsLong(local.getAddress()), env.tunables().depthOn(id.adapter()));
                pair = new O2ibQueuePair(env, id, offer);
                id.connect(env.tunables().encode(MessageType.CONNREQ, offer), O2ibQueuePair.PATH);
            });
        }

        @Override
        public void onEstablished(byte[] privateData) {
            step(() -> {
                ConnectionParams params = Negotiation.agree(Objects.requireNonNull(offer), privateData);
                Objects.requireNonNull(pair).onEstablished();
                local = id.localAddress();
                connection = new O2ibConnection(env, pair, params, timeoutMode);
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
            env.locked(() -> {
                if (pair != null) {
                    pair.onHangUp(null);
                }
            });
        }

        private void step(Session.Step step) {
            env.locked(() -> {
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
            if (pair != null) {
                pair.discard();
            } else {
                id.close();
            }
        }
    }
}
