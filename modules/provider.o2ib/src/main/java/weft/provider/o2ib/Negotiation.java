package weft.provider.o2ib;

import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.device.Limits;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** What a connector offers, and how it gives way to a listener's rejections. It has no I/O. */
final class Negotiation {
    // No stamp has this value. A listener of version 1 ignores it, and one that has been upgraded answers STALE.
    private static final long IMPOSSIBLE_STAMP = -1;

    private final Tuning tuning;
    private final long stamp;
    private final long peerNid;
    private long peerStamp;
    private int version;
    private int depth;
    private int fragments;

    /** Starts from the peer's last known stamp, or from 0. */
    Negotiation(Tuning tuning, long stamp, long peerNid, long peerStamp) {
        this.tuning = tuning;
        this.stamp = stamp;
        this.peerNid = peerNid;
        this.peerStamp = peerStamp;
        speak(tuning.version());
    }

    private void speak(int newVersion) {
        version = newVersion;
        if (version == Wire.VERSION_2) {
            depth = tuning.depth();
            fragments = Wire.MOST_FRAGMENTS;
        } else {
            // A real version 1 takes no other depth than its own; only two that were both set to it can agree on less.
            depth = tuning.version() == version
                    ? Math.clamp(tuning.depth(), 3, Wire.VERSION_1_DEPTH)
                    : Wire.VERSION_1_DEPTH;
            fragments = Wire.VERSION_1_FRAGMENTS;
        }
    }

    Terms offer(long nid, Limits adapter) {
        if (version == Wire.VERSION_2) {
            depth = Math.min(depth, tuning.depthOn(adapter));
        }
        return new Terms(version, depth, fragments, nid, stamp, peerNid, peerStamp);
    }

    /**
     * Changes the offer to suit a rejection.
     *
     * @return whether there is a reason to ask again at once, and not after a pause
     * @throws FabricException if there is none to ask again at all
     */
    boolean giveWay(@Nullable Rejection rejection) throws FabricException {
        if (rejection == null) {
            throw new FabricException(
                    Reason.REJECTED, "the peer rejected the request in terms other than o2iblnd's; check its provider");
        }
        Rejection.Why why = rejection.why();
        boolean older = rejection.version() < version;
        if (older && (why == Rejection.Why.FATAL || why == Rejection.Why.UNCOMPAT)) {
            speak(rejection.version());
            peerStamp = IMPOSSIBLE_STAMP;
        } else if (why == Rejection.Why.STALE) {
            peerStamp = rejection.stamp();
            if (rejection.version() != version && rejection.version() <= tuning.version()) {
                speak(rejection.version());
            }
        } else if (why == Rejection.Why.QUEUE_SIZE && rejection.depth() > 0 && rejection.depth() < depth) {
            depth = rejection.depth();
        } else if (why == Rejection.Why.RDMA_FRAGS && rejection.fragments() > 0 && rejection.fragments() < fragments) {
            fragments = rejection.fragments();
        } else if (why != Rejection.Why.CONN_RACE) {
            throw new FabricException(Reason.REJECTED, why.clause);
        }
        return why != Rejection.Why.CONN_RACE;
    }

    /** Checks a CONNACK against the offer that it answers, and returns the connection's terms. */
    static Terms agree(Terms offer, byte[] answer) throws ProtocolException {
        Greeting greeting = Greeting.decode(answer);
        Terms agreed = greeting.terms().mirrored();
        if (greeting.type() != MessageType.CONNACK || agreed.version() != offer.version()) {
            throw Message.bad(
                    "a " + greeting.type() + " of version " + Wire.ordinal(agreed.version()) + " as its answer");
        }
        if (agreed.depth() > offer.depth() || agreed.fragments() > offer.fragments() || !greeting.isWorkable()) {
            throw Message.bad("a CONNACK with a depth, fragment count or message size that was not offered");
        }
        if (agreed.nid() != offer.nid() || agreed.stamp() != offer.stamp() || agreed.peerNid() != offer.peerNid()) {
            throw Message.bad("a CONNACK with another NID or a stale stamp");
        }
        return agreed;
    }
}
