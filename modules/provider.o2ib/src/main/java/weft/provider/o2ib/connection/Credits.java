package weft.provider.o2ib.connection;

import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;

/**
 * One side's flow control, which counts credits and queued messages and decides what is sent next. The class has no
 * I/O, clock or lock, so a test can search all its states. That test overrides the two methods that are not final, to
 * model the first o2iblnd.
 *
 * <p>Invariant: each of the peer's {@code depth} credits is the peer's to spend, on its way, {@code lent} to a message
 * here or {@code owed}. So every message finds a buffer, and no counter leaves {@code 0..depth}.
 */
class Credits {
    // Version 2 posts this many extra buffers for NOOPs that cost no credit.
    private static final int MOST_FREE_NOOPS = 2;

    final int depth;
    final boolean version1;
    private final int highWater;

    /** Messages that this side may still send. */
    int credits;
    /** Buffers that have been posted again since the peer was last told. */
    int owed;
    /** Credits that the peer has spent and not been given back, the owed ones included. */
    int lent;
    /** Buffers that are free for the replies to requests. */
    int reserved;

    int noCreditQueued;
    int ordinaryQueued;
    int reservedQueued;
    boolean noopQueued;
    int noopsInFlight;
    boolean keepaliveDue;
    /** What the next NOOP must say, such as {@link O2ibWire#CLOSING}, or 0. No other message can carry it. */
    int noticeDue;

    Credits(int version, int depth) {
        this.depth = depth;
        this.version1 = version == O2ibWire.VERSION_1;
        this.highWater = version1 ? depth - 1 : Math.ceilDiv(depth, 2);
        this.credits = depth;
        this.reserved = depth;
    }

    final void onQueued(TransferList list) {
        switch (list) {
            case ORDINARY -> ordinaryQueued++;
            case NOOP -> noopQueued = true;
            case RESERVED -> reservedQueued++;
            case NO_CREDIT -> noCreditQueued++;
            case ACTIVE -> throw new IllegalArgumentException("not a queue");
        }
    }

    /** Whether nothing is queued and no NOOP is called for. */
    final boolean isQuiet() {
        return (noCreditQueued | ordinaryQueued | reservedQueued) == 0 && !noopQueued && !hasUpdateForPeer();
    }

    /** Whether one more credit could be owed without calling for a NOOP. */
    final boolean canOweQuietly() {
        return owed + 1 < highWater;
    }

    /** Whether an ordinary message could leave without passing another. */
    final boolean isClear() {
        return (noCreditQueued | ordinaryQueued | reservedQueued) == 0 && !noopQueued && affords(TransferList.ORDINARY);
    }

    /** Reserves a reply buffer for the oldest request and moves the request to the ordinary queue, or returns false. */
    final boolean promote() {
        if (reservedQueued == 0 || reserved == 0) {
            return false;
        }
        reserved--;
        reservedQueued--;
        ordinaryQueued++;
        return true;
    }

    final boolean needsNoop() {
        return !noopQueued && noopIsDue();
    }

    /** Cancels the queued NOOP if another message has returned the credits, or can return them. */
    final boolean dropRedundantNoop() {
        if (!noopQueued || noCreditQueued > 0 || noopIsDue()) {
            return false;
        }
        noopQueued = false;
        return true;
    }

    /** The queue whose head may be sent now, or null. Ask {@link #dropRedundantNoop} first. */
    final @Nullable TransferList next() {
        if (noCreditQueued > 0) {
            return TransferList.NO_CREDIT;
        }
        if (noopQueued) {
            return TransferList.NOOP;
        }
        return ordinaryQueued > 0 && affords(TransferList.ORDINARY) ? TransferList.ORDINARY : null;
    }

    /** Records that the head of a queue was posted, with all {@link #owed} credits in its header. */
    final void onSent(TransferList list) {
        if (list == TransferList.ORDINARY) {
            ordinaryQueued--;
            credits--;
        } else if (list == TransferList.NOOP) {
            noopQueued = false;
            noticeDue = 0;
            noopsInFlight++;
            credits -= version1 ? 1 : 0;
        } else {
            noCreditQueued--;
        }
        settleDebt();
    }

    /** As {@link #onSent}, for an ordinary message that found the way {@linkplain #isClear clear}. */
    final void onSentAtOnce() {
        credits--;
        settleDebt();
    }

    final void onNoopDelivered() {
        noopsInFlight--;
    }

    /** Records the arrival of a message whose header returns {@code returned} credits. */
    final void onArrival(MessageType type, int returned) throws ProtocolException {
        if (returned > depth - credits) {
            throw O2ibMessage.violation(returned + " credits, where it owed at most " + (depth - credits));
        }
        if (costsCredit(type)) {
            if (lent == depth) {
                throw O2ibMessage.violation("a " + type + " without having a credit");
            }
            lent++;
        }
        credits += returned;
    }

    /**
     * Records that a message's buffer was posted again. Do not call this for a PUT_REQ that gets a PUT_ACK: that buffer
     * awaits the PUT_DONE, which frees the credit.
     */
    final void onReposted(MessageType type) {
        if (type == MessageType.PUT_DONE || costsCredit(type)) {
            owed++;
        } else if (type != MessageType.NOOP) {
            reserved++;
        }
    }

    private boolean noopIsDue() {
        return hasUpdateForPeer() && noCreditQueued == 0 && affords(TransferList.NOOP) && nothingElseCanLeave();
    }

    private boolean hasUpdateForPeer() {
        return owed >= highWater || keepaliveDue || noticeDue != 0;
    }

    /** Whether waiting for an ordinary message to carry the credits might mean waiting for ever. */
    boolean nothingElseCanLeave() {
        return ordinaryQueued == 0 || !affords(TransferList.ORDINARY);
    }

    /** Whether version 1 may spend its last credit on this queue. A peer never holds a NOOP, so that credit returns. */
    boolean deservesLastCredit(TransferList list) {
        return list == TransferList.NOOP && (owed > 0 || noticeDue != 0);
    }

    private boolean affords(TransferList list) {
        if (version1) {
            return credits > 1 || (credits == 1 && deservesLastCredit(list));
        }
        return list == TransferList.NOOP ? noopsInFlight < MOST_FREE_NOOPS : credits > 0;
    }

    private boolean costsCredit(MessageType type) {
        return type == MessageType.IMMEDIATE
                || type == MessageType.PUT_REQ
                || type == MessageType.GET_REQ
                || (type == MessageType.NOOP && version1);
    }

    private void settleDebt() {
        lent -= owed;
        owed = 0;
        keepaliveDue = false;
    }
}
