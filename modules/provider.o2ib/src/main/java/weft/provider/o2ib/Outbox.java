package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;

/** A connection's four queues and its send slots. {@link Credits} decides what leaves; this posts it. */
final class Outbox {
    private final Port port;
    private final Credits credits;
    private final Transfers transfers;
    private final Bulk bulk;
    private final Encoder encoder;

    private final ArrayDeque<Transfer> ordinary = new ArrayDeque<>();
    private final ArrayDeque<Transfer> noops = new ArrayDeque<>(1);
    private final ArrayDeque<Transfer> reserved = new ArrayDeque<>();
    private final ArrayDeque<Transfer> noCredit = new ArrayDeque<>();
    // PUT_ACKs without a sink. In the no-credit queue they would hold up the PUT_DONEs that free the peer's sinks.
    private final ArrayDeque<Transfer> sinkless = new ArrayDeque<>();

    // The send slots, a ring. Each has the number of its post, and the transfer that ends with that post, if any.
    private final long[] slotPosts;
    private final @Nullable Transfer[] slotTransfers;
    private int oldestSlot;
    private int slotsInUse;

    Outbox(Port port, Credits credits, Transfers transfers, Bulk bulk, Encoder encoder) {
        this.port = port;
        this.credits = credits;
        this.transfers = transfers;
        this.bulk = bulk;
        this.encoder = encoder;
        this.slotPosts = new long[credits.depth];
        this.slotTransfers = new Transfer[credits.depth];
    }

    /** Sends an IMMEDIATE that takes no queue, slot or transfer, or returns false. */
    boolean sendNow(Envelope envelope, MemorySegment payload, long offset) {
        if (!credits.isClear() || !port.mayInline(Wire.PAYLOAD + envelope.payloadLength())) {
            return false;
        }
        int length = encoder.immediate(envelope, payload, offset);
        encoder.seal(MessageType.IMMEDIATE, credits.owed, length);
        if (!port.sendInline(encoder.segment, length)) {
            return false;
        }
        credits.onSentAtOnce();
        return true;
    }

    void add(Transfer transfer) {
        Lane lane = transfer.type.lane();
        transfer.lane = lane;
        transfer.timed = false;
        queue(lane).add(transfer);
        credits.onQueued(lane);
    }

    /** Adds a PUT_ACK, as soon as it has a sink. */
    void addWithSink(Transfer transfer) {
        sinkless.add(transfer);
    }

    boolean isQuiet() {
        return credits.isQuiet() && sinkless.isEmpty();
    }

    private void openSinks() throws DeviceException {
        while (!sinkless.isEmpty() && bulk.openSink(sinkless.getFirst())) {
            add(sinkless.remove());
        }
    }

    /** Frees the slots whose messages have reached the peer. */
    void reap() {
        while (slotsInUse > 0 && slotPosts[oldestSlot] <= port.completed()) {
            Transfer transfer = slotTransfers[oldestSlot];
            oldestSlot = slot(1);
            slotsInUse--;
            if (transfer != null) {
                if (transfer.type == MessageType.NOOP) {
                    credits.onNoopDelivered();
                }
                bulk.release(transfer);
                transfers.finish(transfer, transfer.status);
            }
        }
    }

    /** Posts all that the credits, the slots and the device allow. */
    void push() throws DeviceException {
        openSinks();
        while (credits.promote()) {
            reserved.getFirst().lane = Lane.ORDINARY;
            ordinary.add(reserved.remove());
        }
        while (true) {
            if (credits.needsNoop()) {
                add(transfers.begin(MessageType.NOOP));
            } else if (credits.dropRedundantNoop()) {
                transfers.finish(noops.remove(), 0);
            }
            Lane lane = credits.next();
            if (lane == null
                    || slotsInUse == slotPosts.length
                    || !post(queue(lane).getFirst())) {
                return;
            }
            queue(lane).remove().lane = Lane.ACTIVE;
            credits.onSent(lane);
        }
    }

    private boolean post(Transfer transfer) throws DeviceException {
        MessageType type = transfer.type;
        boolean ready = switch (type) {
            case GET_REQ -> bulk.openSink(transfer);
            case PUT_DONE, GET_DONE -> bulk.write(transfer);
            default -> true;
        };
        if (!ready) {
            return false;
        }
        int slot = slot(slotsInUse);
        int length = encodeBody(transfer);
        encoder.seal(type, credits.owed, length);
        if (!port.send(slot, encoder.segment, length)) {
            return false;
        }
        transfer.awaitsAnswer = type.lane() == Lane.RESERVED || type == MessageType.PUT_ACK;
        slotTransfers[slot] = transfer.awaitsAnswer ? null : transfer;
        slotPosts[slot] = port.posted();
        slotsInUse++;
        return true;
    }

    private int encodeBody(Transfer transfer) {
        return switch (transfer.type) {
            case NOOP -> credits.closingDue ? encoder.closingNoop() : Wire.BODY;
            case IMMEDIATE -> encoder.immediate(transfer.envelope, transfer.segment, transfer.offset);
            case PUT_REQ -> encoder.putRequest(transfer.envelope, transfer.cookie);
            case GET_REQ -> encoder.getRequest(transfer.envelope, transfer.cookie, transfer.sink);
            case PUT_ACK -> encoder.putAck(transfer.peerCookie, transfer.cookie, transfer.sink);
            case PUT_NAK, PUT_DONE, GET_DONE -> encoder.completion(transfer.peerCookie, transfer.status);
            case CONNREQ, CONNACK -> throw new IllegalArgumentException("a greeting is private data");
        };
    }

    private int slot(int pastOldest) {
        int slot = oldestSlot + pastOldest;
        return slot < slotPosts.length ? slot : slot - slotPosts.length;
    }

    private ArrayDeque<Transfer> queue(Lane lane) {
        return switch (lane) {
            case ORDINARY -> ordinary;
            case NOOP -> noops;
            case RESERVED -> reserved;
            case NO_CREDIT -> noCredit;
            case ACTIVE -> throw new IllegalArgumentException("not a queue");
        };
    }
}
