package weft.provider.o2ib;

import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;

/** A listener's answer to one CONNREQ. */
final class Admission {
    private final ConnectionId id;
    private final Tuning tuning;
    private final long stamp;
    private final @Nullable Greeting request;
    private int version;

    Admission(ConnectionId id, Tuning tuning, long stamp) {
        this.id = id;
        this.tuning = tuning;
        this.stamp = stamp;
        this.request = decode(id.requestData());
        this.version = tuning.version();
    }

    private static @Nullable Greeting decode(byte[] data) {
        try {
            return Greeting.decode(data);
        } catch (ProtocolException _) {
            return null; // Screening tells the peer, which is all that can be done about it.
        }
    }

    /** Whether the request is well-formed and for this NID. */
    boolean isFor(long nid) {
        return request != null && request.terms().peerNid() == nid;
    }

    /** Applies the rules that need no knowledge of the peer. Returns the terms, or rejects and returns null. */
    @Nullable
    Terms screen(LongPredicate isOwnNid) {
        Greeting greeting = request;
        Rejection.Why objection = greeting == null ? Rejection.Why.FATAL : objection(greeting, isOwnNid);
        if (objection != null) {
            reject(objection);
            return null;
        }
        Terms asked = Objects.requireNonNull(greeting).terms();
        return new Terms(
                asked.version(), asked.depth(), asked.fragments(), asked.peerNid(), stamp, asked.nid(), asked.stamp());
    }

    private Rejection.@Nullable Why objection(Greeting greeting, LongPredicate isOwnNid) {
        Terms asked = greeting.terms();
        if (asked.version() > tuning.version() || !isOwnNid.test(asked.peerNid())) {
            return Rejection.Why.FATAL;
        }
        // A rejection in version 1 has no stamp for the peer to learn, so such a listener ignores stamps.
        if (tuning.version() != Wire.VERSION_1 && asked.peerStamp() != 0 && asked.peerStamp() != stamp) {
            return Rejection.Why.STALE;
        }
        version = asked.version();
        if (greeting.type() != MessageType.CONNREQ) {
            return Rejection.Why.FATAL;
        }
        if (asked.depth() > (asked.isVersion1() ? Wire.VERSION_1_DEPTH : deepest())) {
            return asked.isVersion1() ? Rejection.Why.FATAL : Rejection.Why.QUEUE_SIZE;
        }
        if (asked.fragments() > Wire.MOST_FRAGMENTS) {
            return asked.isVersion1() ? Rejection.Why.FATAL : Rejection.Why.RDMA_FRAGS;
        }
        return greeting.isWorkable() ? null : Rejection.Why.FATAL;
    }

    private int deepest() {
        return tuning.depthOn(id.adapter().limits());
    }

    void reject(Rejection.Why why) {
        id.reject(new Rejection(version, why, stamp, deepest(), Wire.MOST_FRAGMENTS).encode(tuning.order()));
    }

    /** Posts the receives and sends the CONNACK. If this throws, the request has been dealt with all the same. */
    Connection accept(Site site, Terms terms, Watchdog.Patience patience) throws DeviceException {
        Port port;
        try {
            port = new Port(site, id, terms);
        } catch (DeviceException e) {
            reject(Rejection.Why.NO_RESOURCES);
            throw e;
        }
        try {
            id.accept(tuning.encode(MessageType.CONNACK, terms), Port.PATH, new Accepted(site, port));
        } catch (DeviceException e) {
            port.discard();
            throw e;
        }
        return new Connection(site, port, terms, patience);
    }

    private record Accepted(Site site, Port port) implements ConnectionHandler {
        @Override
        public void onResolved() {}

        @Override
        public void onEstablished(byte[] privateData) {
            site.locked(port::onEstablished);
        }

        @Override
        public void onRejected(byte[] privateData) {
            onDisconnected();
        }

        @Override
        public void onFailed(DeviceException cause) {
            site.locked(() -> port.onHangUp(cause));
        }

        @Override
        public void onDisconnected() {
            site.locked(() -> port.onHangUp(null));
        }
    }
}
