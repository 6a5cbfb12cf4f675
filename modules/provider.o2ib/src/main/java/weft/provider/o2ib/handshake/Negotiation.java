package weft.provider.o2ib.handshake;

import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.wire.ConnectMessage;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.o2ib.wire.RejectMessage.Cause;

/** The parameters that a connecting side offers, and how rejections change them. This class does no I/O. */
public final class Negotiation {
    // No stamp has this value. A listener of version 1 ignores it, and one that has been upgraded answers STALE.
    private static final long IMPOSSIBLE_STAMP = -1;

    private final O2ibTunables tunables;
    private final long stamp;
    private final long peerNid;
    private final int deepest;
    private long peerStamp;
    private int version;
    private int depth;
    private int fragments;

    /** Starts with no knowledge of the peer. */
    public Negotiation(O2ibTunables tunables, long stamp, long peerNid) {
        this(tunables, stamp, peerNid, 0, tunables.depth());
    }

    /** Starts from the peer's last known stamp, or from 0, and offers no more than the depth that it is likely to take. */
    public Negotiation(O2ibTunables tunables, long stamp, long peerNid, long peerStamp, int deepest) {
        this.deepest = deepest;
        this.tunables = tunables;
        this.stamp = stamp;
        this.peerNid = peerNid;
        this.peerStamp = peerStamp;
        speak(tunables.version());
    }

    private void speak(int newVersion) {
        version = newVersion;
        if (version == O2ibWire.VERSION_2) {
            depth = deepest;
            fragments = O2ibWire.MOST_FRAGMENTS;
        } else {
            // Lustre's version 1 accepts only its fixed depth. A smaller depth works only if both sides are set to
            // version 1.
            depth = tunables.version() == version
                    ? Math.clamp(tunables.depth(), 3, O2ibWire.VERSION_1_DEPTH)
                    : O2ibWire.VERSION_1_DEPTH;
            fragments = O2ibWire.VERSION_1_FRAGMENTS;
        }
    }

    ConnectionParams offer(long nid, int deepestOnAdapter) {
        if (version == O2ibWire.VERSION_2) {
            depth = Math.min(depth, deepestOnAdapter);
        }
        return new ConnectionParams(version, depth, fragments, nid, stamp, peerNid, peerStamp);
    }

    /**
     * Changes the offer to suit a rejection.
     *
     * @return true to retry at once, false to retry after a pause
     * @throws FabricException if no retry can succeed
     */
    boolean onRejected(@Nullable RejectMessage rejection) throws FabricException {
        if (rejection == null) {
            throw new FabricException(
                    Reason.REJECTED, "the peer rejected the request in terms other than o2iblnd's; check its provider");
        }
        Cause cause = rejection.cause();
        boolean older = rejection.version() < version;
        if (older && (cause == Cause.FATAL || cause == Cause.UNCOMPAT)) {
            speak(rejection.version());
            peerStamp = IMPOSSIBLE_STAMP;
        } else if (cause == Cause.STALE) {
            peerStamp = rejection.stamp();
            if (rejection.version() != version && rejection.version() <= tunables.version()) {
                speak(rejection.version());
            }
        } else if (cause == Cause.QUEUE_SIZE && rejection.depth() > 0 && rejection.depth() < depth) {
            depth = rejection.depth();
        } else if (cause == Cause.RDMA_FRAGS && rejection.fragments() > 0 && rejection.fragments() < fragments) {
            fragments = rejection.fragments();
        } else if (cause != Cause.CONN_RACE) {
            throw new FabricException(Reason.REJECTED, cause.clause);
        }
        return cause != Cause.CONN_RACE;
    }

    /** Checks a CONNACK against the offer that it answers, and returns the connection's parameters. */
    static ConnectionParams agree(ConnectionParams offer, byte[] answer) throws ProtocolException {
        ConnectMessage message = ConnectMessage.decode(answer);
        ConnectionParams agreed = message.params().mirrored();
        if (message.type() != MessageType.CONNACK || agreed.version() != offer.version()) {
            throw O2ibMessage.violation(
                    "a " + message.type() + " of version " + O2ibWire.ordinal(agreed.version()) + " as its answer");
        }
        if (agreed.depth() > offer.depth() || agreed.fragments() > offer.fragments() || !message.isWorkable()) {
            throw O2ibMessage.violation("a CONNACK with a depth, fragment count or message size that was not offered");
        }
        if (agreed.nid() != offer.nid() || agreed.stamp() != offer.stamp() || agreed.peerNid() != offer.peerNid()) {
            throw O2ibMessage.violation("a CONNACK with another NID or a stale stamp");
        }
        return agreed;
    }
}
