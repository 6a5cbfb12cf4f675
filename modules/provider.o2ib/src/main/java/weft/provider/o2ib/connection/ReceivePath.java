package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;

/**
 * Checks the messages that arrive on a connection, and handles NOOPs and the later steps of a rendezvous. An IMMEDIATE,
 * PUT_REQ or GET_REQ goes to the connection's owner, which may hold the message for any time and then settles it with a
 * method of this class. The message's credit returns only then.
 */
public final class ReceivePath {
    private static final int NONE = -1;

    private final O2ibQueuePair pair;
    private final ConnectionParams params;
    private final Credits credits;
    private final TransferTable transfers;
    private final BulkMemory bulk;
    private final TransmitPath transmitPath;
    private long arrivals;
    private boolean peerClosing;
    private boolean endConfirmed;
    // The buffer of an IMMEDIATE that has been read and is yet to be posted again.
    private int spent = NONE;

    ReceivePath(
            O2ibQueuePair pair,
            ConnectionParams params,
            Credits credits,
            TransferTable transfers,
            BulkMemory bulk,
            TransmitPath transmitPath) {
        this.pair = pair;
        this.params = params;
        this.credits = credits;
        this.transfers = transfers;
        this.bulk = bulk;
        this.transmitPath = transmitPath;
    }

    /** The next message with an LNet header, or null. */
    public @Nullable O2ibMessage next() throws ProtocolException {
        for (O2ibMessage message = pair.takeArrival(); message != null; message = pair.takeArrival()) {
            MessageType type = message.parse(pair.receivedLength(message));
            message.checkAddress(params);
            credits.onArrival(type, message.credits());
            arrivals++;
            if (type == MessageType.IMMEDIATE || type == MessageType.PUT_REQ || type == MessageType.GET_REQ) {
                message.checkLNetHeader(type);
                return message;
            }
            handle(message, type);
        }
        return null;
    }

    /** How many messages have arrived. */
    long arrivals() {
        return arrivals;
    }

    /** Whether the peer has said that it is closing. */
    public boolean isPeerClosing() {
        return peerClosing;
    }

    /** Whether the peer has said that this side's end has arrived. */
    public boolean isEndConfirmed() {
        return endConfirmed;
    }

    /** Settles a PUT_REQ with a PUT_ACK that asks for its first {@code length} bytes, which must be at least 1. */
    public void fetch(
            O2ibMessage request, MemorySegment target, long offset, int length, TransferListener listener, long tag)
            throws ProtocolException {
        O2ibTransfer ack = answer(request, MessageType.PUT_ACK);
        pair.repost(request); // This buffer takes the PUT_DONE, which frees the credit.
        transmitPath.addWithSink(ack.buffer(target, offset, length).reportTo(listener, tag));
    }

    /** Settles a GET_REQ by writing to its sink as much of the source as fits. */
    public void serve(O2ibMessage request, MemorySegment source, long offset, int length, TransferListener listener)
            throws ProtocolException {
        int count = Math.min(length, request.checkDescriptor(params.fragments(), request.sinkLength()));
        O2ibTransfer done = answer(request, MessageType.GET_DONE);
        request.readDescriptor(done.sink);
        done.status = count;
        release(request, MessageType.GET_REQ);
        transmitPath.add(done.buffer(source, offset, count).reportTo(listener, 0));
    }

    /** Settles an IMMEDIATE that has been read. */
    public void consume(O2ibMessage immediate) {
        release(immediate, MessageType.IMMEDIATE);
    }

    /**
     * As {@link #consume}, but defers the repost to {@link #catchUp} if the peer cannot be waiting for the credit. This
     * keeps the repost off the path of the program's reply.
     */
    public void consumeLazily(O2ibMessage immediate) {
        if (spent == NONE && credits.canOweQuietly()) {
            spent = immediate.index;
        } else {
            consume(immediate);
        }
    }

    /** Whether {@link #catchUp} may still be put off. */
    boolean canLag() {
        return spent == NONE || credits.canOweQuietly();
    }

    void catchUp() {
        if (spent != NONE) {
            consume(pair.message(spent));
            spent = NONE;
        }
    }

    /** Settles a message that nobody wants. */
    public void drop(O2ibMessage message) throws ProtocolException {
        if (message.is(MessageType.IMMEDIATE)) {
            consume(message);
        } else if (message.is(MessageType.PUT_REQ)) {
            transmitPath.add(answer(message, MessageType.PUT_NAK));
            release(message, MessageType.PUT_REQ);
        } else {
            O2ibTransfer done = answer(message, MessageType.GET_DONE);
            done.status = O2ibWire.NO_MATCH;
            transmitPath.add(done);
            release(message, MessageType.GET_REQ);
        }
    }

    private O2ibTransfer answer(O2ibMessage request, MessageType type) throws ProtocolException {
        // A peer's reserved buffers bound its requests, and each request has at most one answer in this queue.
        if (credits.noCreditQueued >= 2 * credits.depth) {
            throw O2ibMessage.violation("more requests than it has buffers for their answers");
        }
        O2ibTransfer answer = transfers.begin(type);
        answer.peerCookie = request.requestCookie();
        return answer;
    }

    private void handle(O2ibMessage message, MessageType type) throws ProtocolException {
        switch (type) {
            case NOOP -> {
                int notice = message.notice();
                peerClosing |= notice == O2ibWire.CLOSING;
                endConfirmed |= notice == O2ibWire.END_CONFIRMED;
            }
            case PUT_ACK -> onPutAck(message);
            case PUT_NAK -> onPutNak(message);
            case PUT_DONE -> onWritten(message, MessageType.PUT_ACK, type);
            case GET_DONE -> onWritten(message, MessageType.GET_REQ, type);
            default -> throw O2ibMessage.violation("a " + type + " on an established connection");
        }
        release(message, type);
        pair.flushSoon();
    }

    private void onPutAck(O2ibMessage ack) throws ProtocolException {
        O2ibTransfer put = transfers.claim(ack.replyCookie(), MessageType.PUT_REQ, MessageType.PUT_ACK);
        put.length = ack.checkDescriptor(params.fragments(), put.length);
        ack.readDescriptor(put.sink);
        put.type = MessageType.PUT_DONE;
        put.peerCookie = ack.sinkCookie();
        put.status = put.length;
        transmitPath.add(put);
    }

    private void onPutNak(O2ibMessage nak) throws ProtocolException {
        O2ibTransfer put = transfers.claim(nak.replyCookie(), MessageType.PUT_REQ, MessageType.PUT_NAK);
        if (nak.status() > 0) {
            throw O2ibMessage.violation("a PUT_NAK with the status " + nak.status());
        }
        transfers.finish(put, nak.status());
    }

    private void onWritten(O2ibMessage done, MessageType asked, MessageType type) throws ProtocolException {
        O2ibTransfer transfer = transfers.claim(done.replyCookie(), asked, type);
        int status = done.status();
        boolean cutShort = type == MessageType.PUT_DONE && status >= 0 && status < transfer.length;
        if (status > transfer.length || cutShort) {
            throw O2ibMessage.violation(
                    "a " + type + " with the status " + status + " for a sink of " + transfer.length);
        }
        bulk.closeSink(transfer, Math.max(status, 0));
        transfers.finish(transfer, status);
    }

    private void release(O2ibMessage message, MessageType type) {
        pair.repost(message);
        credits.onReposted(type);
    }
}
