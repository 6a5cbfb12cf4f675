package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageEncoder;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;

/** A connection's four transmit queues and its send slots. It posts what {@link Credits} lets leave. */
final class TransmitPath {
    private final O2ibQueuePair pair;
    private final Credits credits;
    private final TransferTable transfers;
    private final BulkMemory bulk;
    private final MessageEncoder encoder;

    private final ArrayDeque<O2ibTransfer> ordinary = new ArrayDeque<>();
    private final ArrayDeque<O2ibTransfer> noops = new ArrayDeque<>(1);
    private final ArrayDeque<O2ibTransfer> reserved = new ArrayDeque<>();
    private final ArrayDeque<O2ibTransfer> noCredit = new ArrayDeque<>();
    // These PUT_ACKs wait for a sink. In the no-credit queue they would block the PUT_DONEs that free the peer's sinks.
    private final ArrayDeque<O2ibTransfer> sinkless = new ArrayDeque<>();

    // The send slots form a ring. Each records its post's number, and the transfer that ends with that post, if any.
    private final long[] slotPosts;
    private final @Nullable O2ibTransfer[] slotTransfers;
    private int oldestSlot;
    private int slotsInUse;

    TransmitPath(
            O2ibQueuePair pair, Credits credits, TransferTable transfers, BulkMemory bulk, MessageEncoder encoder) {
        this.pair = pair;
        this.credits = credits;
        this.transfers = transfers;
        this.bulk = bulk;
        this.encoder = encoder;
        this.slotPosts = new long[credits.depth];
        this.slotTransfers = new O2ibTransfer[credits.depth];
    }

    /** Sends an IMMEDIATE that takes no queue, slot or transfer, or returns false. */
    boolean sendNow(LNetHeader header, MemorySegment payload, long offset) {
        if (!credits.isClear() || !pair.mayInline(O2ibWire.PAYLOAD + header.payloadLength())) {
            return false;
        }
        int length = encoder.immediate(header, payload, offset);
        encoder.seal(MessageType.IMMEDIATE, credits.owed, length);
        if (!pair.sendInline(encoder.segment, length)) {
            return false;
        }
        credits.onSentAtOnce();
        return true;
    }

    void add(O2ibTransfer transfer) {
        TransferList list = TransferList.of(transfer.type);
        transfer.list = list;
        transfer.timed = false;
        queue(list).add(transfer);
        credits.onQueued(list);
    }

    /** Queues a PUT_ACK as soon as a sink can be opened for it. */
    void addWithSink(O2ibTransfer transfer) {
        sinkless.add(transfer);
    }

    boolean isQuiet() {
        return credits.isQuiet() && sinkless.isEmpty();
    }

    /** Frees the slots whose messages have reached the peer. */
    void reap() {
        while (slotsInUse > 0 && slotPosts[oldestSlot] <= pair.completed()) {
            O2ibTransfer transfer = slotTransfers[oldestSlot];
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
        while (!sinkless.isEmpty() && bulk.openSink(sinkless.getFirst())) {
            add(sinkless.remove());
        }
        while (credits.promote()) {
            reserved.getFirst().list = TransferList.ORDINARY;
            ordinary.add(reserved.remove());
        }
        while (true) {
            if (credits.needsNoop()) {
                add(transfers.begin(MessageType.NOOP));
            } else if (credits.dropRedundantNoop()) {
                transfers.finish(noops.remove(), 0);
            }
            TransferList list = credits.next();
            if (list == null
                    || slotsInUse == slotPosts.length
                    || !post(queue(list).getFirst())) {
                return;
            }
            queue(list).remove().list = TransferList.ACTIVE;
            credits.onSent(list);
        }
    }

    private boolean post(O2ibTransfer transfer) throws DeviceException {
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
        if (!pair.send(slot, encoder.segment, length)) {
            return false;
        }
        transfer.awaitsAnswer = TransferList.of(type) == TransferList.RESERVED || type == MessageType.PUT_ACK;
        slotTransfers[slot] = transfer.awaitsAnswer ? null : transfer;
        slotPosts[slot] = pair.posted();
        slotsInUse++;
        return true;
    }

    private int encodeBody(O2ibTransfer transfer) {
        return switch (transfer.type) {
            case NOOP -> credits.noticeDue != 0 ? encoder.noop(credits.noticeDue) : O2ibWire.BODY;
            case IMMEDIATE -> encoder.immediate(transfer.header, transfer.segment, transfer.offset);
            case PUT_REQ -> encoder.putRequest(transfer.header, transfer.cookie);
            case GET_REQ -> encoder.getRequest(transfer.header, transfer.cookie, transfer.sink);
            case PUT_ACK -> encoder.putAck(transfer.peerCookie, transfer.cookie, transfer.sink);
            case PUT_NAK, PUT_DONE, GET_DONE -> encoder.completion(transfer.peerCookie, transfer.status);
            case CONNREQ, CONNACK -> throw new IllegalArgumentException("a greeting is private data");
        };
    }

    private int slot(int pastOldest) {
        int slot = oldestSlot + pastOldest;
        return slot < slotPosts.length ? slot : slot - slotPosts.length;
    }

    private ArrayDeque<O2ibTransfer> queue(TransferList list) {
        return switch (list) {
            case ORDINARY -> ordinary;
            case NOOP -> noops;
            case RESERVED -> reserved;
            case NO_CREDIT -> noCredit;
            case ACTIVE -> throw new IllegalArgumentException("not a queue");
        };
    }
}
