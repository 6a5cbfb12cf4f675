package weft.provider.o2ib.connection;

import java.net.ProtocolException;
import weft.provider.o2ib.wire.MessageType;

/**
 * One side of the model that {@link CreditSearch} explores: the production {@link Credits}, and its queues as strings
 * with a letter for each message.
 */
final class ModelSide {
    private static final String LETTERS = "..NIPKADGE";

    final Credits credits;
    String ordinary = "";
    String reserved = "";
    String noCredit = "";
    /** What it has sent and the other side has not yet seen: a letter and the returned credits for each. */
    String wire = "";

    String held = "";

    ModelSide(Credits credits) {
        this.credits = credits;
    }

    static char letter(MessageType type) {
        return LETTERS.charAt(type.ordinal());
    }

    static MessageType type(char letter) {
        return MessageType.values()[LETTERS.indexOf(letter)];
    }

    ModelSide copyInto(Credits fresh) {
        fresh.credits = credits.credits;
        fresh.owed = credits.owed;
        fresh.lent = credits.lent;
        fresh.reserved = credits.reserved;
        fresh.noCreditQueued = credits.noCreditQueued;
        fresh.ordinaryQueued = credits.ordinaryQueued;
        fresh.reservedQueued = credits.reservedQueued;
        fresh.noopQueued = credits.noopQueued;
        fresh.noopsInFlight = credits.noopsInFlight;
        fresh.keepaliveDue = credits.keepaliveDue;
        ModelSide copy = new ModelSide(fresh);
        copy.ordinary = ordinary;
        copy.reserved = reserved;
        copy.noCredit = noCredit;
        copy.wire = wire;
        copy.held = held;
        return copy;
    }

    /** Equal for equal states. The counts of the queues follow from the strings. */
    String key() {
        return credits.credits + " " + credits.owed + " " + credits.lent + " " + credits.reserved
                + (credits.noopQueued ? 'n' : ' ') + (credits.keepaliveDue ? 'k' : ' ')
                + ordinary + " " + reserved + " " + noCredit + " " + wire + " " + held + "/";
    }

    boolean hasOutput() {
        return !ordinary.isEmpty() || !reserved.isEmpty();
    }

    void queue(MessageType type) {
        switch (TransferList.of(type)) {
            case ORDINARY -> ordinary += letter(type);
            case RESERVED -> reserved += letter(type);
            default -> noCredit += letter(type);
        }
        credits.onQueued(TransferList.of(type));
    }

    /** What {@link TransmitPath#push} does before it posts. */
    void plan() {
        while (credits.promote()) {
            ordinary += reserved.charAt(0);
            reserved = reserved.substring(1);
        }
        if (credits.needsNoop()) {
            credits.onQueued(TransferList.NOOP);
        } else {
            credits.dropRedundantNoop();
        }
    }

    /** Posts the message that is next, and returns its name. */
    String post() {
        TransferList lane = credits.next();
        char letter = letter(MessageType.NOOP);
        if (lane == TransferList.ORDINARY) {
            letter = ordinary.charAt(0);
            ordinary = ordinary.substring(1);
        } else if (lane == TransferList.NO_CREDIT) {
            letter = noCredit.charAt(0);
            noCredit = noCredit.substring(1);
        }
        int returned = credits.owed;
        wire += letter + "" + (char) ('0' + returned);
        credits.onSent(lane);
        return type(letter) + "[" + returned + "]";
    }

    /** What {@link ReceivePath} does with the sender's oldest message. */
    void receiveFrom(ModelSide sender) throws ProtocolException {
        MessageType type = type(sender.wire.charAt(0));
        credits.onArrival(type, sender.wire.charAt(1) - '0');
        sender.wire = sender.wire.substring(2);
        if (TransferList.of(type) == TransferList.ORDINARY || TransferList.of(type) == TransferList.RESERVED) {
            held += letter(type);
            return;
        }
        credits.onReposted(type);
        if (type == MessageType.NOOP) {
            sender.credits.onNoopDelivered();
        } else if (type == MessageType.PUT_ACK) {
            queue(MessageType.PUT_DONE);
        }
    }

    /** Settles the oldest held message, with this answer if it is a request. */
    void settle(MessageType answer) {
        MessageType type = type(held.charAt(0));
        held = held.substring(1);
        if (answer != MessageType.PUT_ACK) {
            credits.onReposted(type);
        }
        if (type != MessageType.IMMEDIATE) {
            queue(answer);
        }
    }

    /** Whether each of its credits and reserved buffers is in exactly one place, and its messages will find buffers. */
    boolean isSound(ModelSide other) {
        int comingBack = 0;
        for (int i = 1; i < other.wire.length(); i += 2) {
            comingBack += other.wire.charAt(i) - '0';
        }
        String answers = other.noCredit + other.wire;
        int spent = count(wire + other.held, credits.version1 ? "IPGN" : "IPG")
                + count(answers, "A")
                + count(noCredit + wire, "D");
        int setAside = count(ordinary + wire + other.held, "PG") + count(answers, "AKE");
        return credits.credits + spent + other.credits.owed + comingBack == credits.depth
                && credits.reserved + setAside == credits.depth
                && Math.min(credits.credits, credits.reserved) >= 0
                && wire.length() / 2 + other.held.length() <= 2 * credits.depth + (credits.version1 ? 0 : 2);
    }

    private static int count(String messages, String letters) {
        int count = 0;
        for (int i = 0; i < messages.length(); i++) {
            count += letters.indexOf(messages.charAt(i)) >= 0 ? 1 : 0;
        }
        return count;
    }
}
