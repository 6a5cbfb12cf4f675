package weft.provider.o2ib;

import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * One side's flow control: it counts credits and queued messages, and decides what is sent next. It has no I/O, clock
 * or lock, so a test can search all its states. That test overrides the two rules that the first o2iblnd had otherwise.
 *
 * <p>Invariant: each of the peer's {@code depth} credits is the peer's to spend, on its way, {@code lent} to a message
 * here or {@code owed}. So every message finds a buffer, and no counter leaves {@code 0..depth}.
 */
class Credits {
    // As many as version 2 has buffers for.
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
    /** Whether the next NOOP is to say {@link Wire#CLOSING}. No other message can stand in for that one. */
    boolean closingDue;

    Credits(int version, int depth) {
        this.depth = depth;
        this.version1 = version == Wire.VERSION_1;
        this.highWater = version1 ? depth - 1 : Math.ceilDiv(depth, 2);
        this.credits = depth;
        this.reserved = depth;
    }

    final void onQueued(Lane lane) {
        switch (lane) {
            case ORDINARY -> ordinaryQueued++;
            case NOOP -> noopQueued = true;
            case RESERVED -> reservedQueued++;
            case NO_CREDIT -> noCreditQueued++;
            case ACTIVE -> throw new IllegalArgumentException("not a queue");
        }
    }

    /** Whether nothing is queued and no NOOP is called for. */
    final boolean isQuiet() {
        return (noCreditQueued | ordinaryQueued | reservedQueued) == 0 && !noopQueued && !hasNews();
    }

    /** Whether one more credit could be owed without calling for a NOOP. */
    final boolean canOweQuietly() {
        return owed + 1 < highWater;
    }

    /** Whether an ordinary message could leave without passing another. */
    final boolean isClear() {
        return (noCreditQueued | ordinaryQueued | reservedQueued) == 0 && !noopQueued && affords(Lane.ORDINARY);
    }

    /** Sets a buffer aside for the reply to the oldest request, which is then an ordinary message, or returns false. */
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

    /** Takes the queued NOOP off the books if something else has done its work, or can. */
    final boolean dropRedundantNoop() {
        if (!noopQueued || noCreditQueued > 0 || noopIsDue()) {
            return false;
        }
        noopQueued = false;
        return true;
    }

    /** The queue whose head may be sent now, or null. Ask {@link #dropRedundantNoop} first. */
    final @Nullable Lane next() {
        if (noCreditQueued > 0) {
            return Lane.NO_CREDIT;
        }
        if (noopQueued) {
            return Lane.NOOP;
        }
        return ordinaryQueued > 0 && affords(Lane.ORDINARY) ? Lane.ORDINARY : null;
    }

    /** The head of a queue has been posted, with all that was {@link #owed} in its header. */
    final void onSent(Lane lane) {
        if (lane == Lane.ORDINARY) {
            ordinaryQueued--;
            credits--;
        } else if (lane == Lane.NOOP) {
            noopQueued = false;
            closingDue = false;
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

    /** A message has arrived, with {@code returned} credits aboard. */
    final void onArrival(MessageType type, int returned) throws ProtocolException {
        if (returned > depth - credits) {
            throw Message.bad(returned + " credits, where it owed at most " + (depth - credits));
        }
        if (costsCredit(type)) {
            if (lent == depth) {
                throw Message.bad("a " + type + " without having a credit");
            }
            lent++;
        }
        credits += returned;
    }

    /**
     * A message's buffer has been posted again. Not for a PUT_REQ that gets a PUT_ACK: that buffer awaits the PUT_DONE,
     * which then frees the credit.
     */
    final void onReposted(MessageType type) {
        if (type == MessageType.PUT_DONE || costsCredit(type)) {
            owed++;
        } else if (type != MessageType.NOOP) {
            reserved++;
        }
    }

    private boolean noopIsDue() {
        return hasNews() && noCreditQueued == 0 && affords(Lane.NOOP) && nothingElseCanLeave();
    }

    private boolean hasNews() {
        return owed >= highWater || keepaliveDue || closingDue;
    }

    /** Whether waiting for an ordinary message to carry the credits might mean waiting for ever. */
    boolean nothingElseCanLeave() {
        return ordinaryQueued == 0 || !affords(Lane.ORDINARY);
    }

    /** Whether version 1 may spend its last credit so. The peer never holds a NOOP, so that credit comes back. */
    boolean deservesLastCredit(Lane lane) {
        return lane == Lane.NOOP && (owed > 0 || closingDue);
    }

    private boolean affords(Lane lane) {
        if (version1) {
            return credits > 1 || (credits == 1 && deservesLastCredit(lane));
        }
        return lane == Lane.NOOP ? noopsInFlight < MOST_FREE_NOOPS : credits > 0;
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
