package weft.provider.o2ib.handshake;

import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.O2ibConnection.TimeoutMode;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibQueuePair;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.wire.ConnectMessage;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.o2ib.wire.RejectMessage.Cause;

/** The listening side of the handshake, which checks one CONNREQ and accepts or rejects it. */
public final class PassiveConnect {
    private final ConnectionId id;
    private final O2ibTunables tunables;
    private final long stamp;
    private final @Nullable ConnectMessage request;
    private int version;

    public PassiveConnect(ConnectionId id, O2ibTunables tunables, long stamp) {
        this.id = id;
        this.tunables = tunables;
        this.stamp = stamp;
        this.request = decode(id.requestData());
        this.version = tunables.version();
    }

    private static @Nullable ConnectMessage decode(byte[] data) {
        try {
            return ConnectMessage.decode(data);
        } catch (ProtocolException _) {
            return null; // screen() rejects a malformed request.
        }
    }

    /** Whether the request is well-formed and for this NID. */
    public boolean isFor(long nid) {
        return request != null && request.params().peerNid() == nid;
    }

    /** Applies the rules that need no knowledge of the peer. Returns the parameters, or rejects and returns null. */
    public @Nullable ConnectionParams screen(LongPredicate isOwnNid) {
        ConnectMessage message = request;
        Cause objection = message == null ? Cause.FATAL : objection(message, isOwnNid);
        if (objection != null) {
            reject(objection);
            return null;
        }
        ConnectionParams asked = Objects.requireNonNull(message).params();
        return new ConnectionParams(
                asked.version(), asked.depth(), asked.fragments(), asked.peerNid(), stamp, asked.nid(), asked.stamp());
    }

    private @Nullable Cause objection(ConnectMessage message, LongPredicate isOwnNid) {
        ConnectionParams asked = message.params();
        if (asked.version() > tunables.version() || !isOwnNid.test(asked.peerNid())) {
            return Cause.FATAL;
        }
        // A rejection in version 1 has no stamp for the peer to learn, so such a listener ignores stamps.
        if (tunables.version() != O2ibWire.VERSION_1 && asked.peerStamp() != 0 && asked.peerStamp() != stamp) {
            return Cause.STALE;
        }
        version = asked.version();
        if (message.type() != MessageType.CONNREQ) {
            return Cause.FATAL;
        }
        if (asked.depth() > (asked.isVersion1() ? O2ibWire.VERSION_1_DEPTH : deepest())) {
            return asked.isVersion1() ? Cause.FATAL : Cause.QUEUE_SIZE;
        }
        if (asked.fragments() > O2ibWire.MOST_FRAGMENTS) {
            return asked.isVersion1() ? Cause.FATAL : Cause.RDMA_FRAGS;
        }
        return message.isWorkable() ? null : Cause.FATAL;
    }

    private int deepest() {
        return tunables.depthOn(id.adapter());
    }

    public void reject(Cause why) {
        id.reject(rejection(why));
    }

    private byte[] rejection(Cause why) {
        return new RejectMessage(version, why, stamp, deepest(), O2ibWire.MOST_FRAGMENTS).encode(tunables.order());
    }

    /** Posts the receives and sends the CONNACK. If this throws, the request needs no further answer. */
    public O2ibConnection accept(O2ibEnvironment env, ConnectionParams params, TimeoutMode timeoutMode)
            throws DeviceException {
        O2ibQueuePair pair;
        try {
            pair = new O2ibQueuePair(env, id, params);
        } catch (DeviceException e) {
            id.rejectForResources(rejection(Cause.NO_RESOURCES));
            throw e;
        }
        try {
            id.accept(tunables.encode(MessageType.CONNACK, params), O2ibQueuePair.PATH, new Accepted(env, pair));
        } catch (DeviceException e) {
            pair.discard();
            throw e;
        }
        return new O2ibConnection(env, pair, params, timeoutMode);
    }

    private record Accepted(O2ibEnvironment env, O2ibQueuePair pair) implements ConnectionHandler {
        @Override
        public void onResolved() {}

        @Override
        public void onEstablished(byte[] privateData) {
            env.locked(pair::onEstablished);
        }

        @Override
        public void onRejected(byte[] privateData) {
            onDisconnected();
        }

        @Override
        public void onFailed(DeviceException cause) {
            env.locked(() -> pair.onHangUp(cause));
        }

        @Override
        public void onDisconnected() {
            env.locked(() -> pair.onHangUp(null));
        }
    }
}
