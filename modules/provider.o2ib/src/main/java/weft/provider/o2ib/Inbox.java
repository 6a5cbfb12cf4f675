package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Checks what arrives on a connection, and deals with NOOPs and the later steps of a rendezvous. An IMMEDIATE, PUT_REQ
 * or GET_REQ goes to the connection's user, who may hold it for any time and then settles it with one of the methods
 * here. Its credit returns only then.
 */
final class Inbox {
    private static final int NONE = -1;

    private final Port port;
    private final Terms terms;
    private final Credits credits;
    private final Transfers transfers;
    private final Bulk bulk;
    private final Outbox outbox;
    private long arrivals;
    private boolean peerClosing;
    // The buffer of an IMMEDIATE that has been read and is yet to be posted again.
    private int spent = NONE;

    Inbox(Port port, Terms terms, Credits credits, Transfers transfers, Bulk bulk, Outbox outbox) {
        this.port = port;
        this.terms = terms;
        this.credits = credits;
        this.transfers = transfers;
        this.bulk = bulk;
        this.outbox = outbox;
    }

    /** The next message with an LNet header, or null. */
    @Nullable
    Message next() throws ProtocolException {
        while (port.hasArrival()) {
            Message message = port.takeArrival();
            MessageType type = message.parse(port.receivedLength(message));
            message.checkAddress(terms);
            credits.onArrival(type, message.credits());
            arrivals++;
            if (type == MessageType.IMMEDIATE || type == MessageType.PUT_REQ || type == MessageType.GET_REQ) {
                message.checkEnvelope(type);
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
    boolean isPeerClosing() {
        return peerClosing;
    }

    /** Settles a PUT_REQ by asking for its first bytes, at least one. */
    void fetch(Message request, MemorySegment target, long offset, int length, Outcome outcome, long tag)
            throws ProtocolException {
        Transfer ack = answer(request, MessageType.PUT_ACK);
        port.repost(request); // For the PUT_DONE, which is what frees the credit.
        outbox.addWithSink(ack.buffer(target, offset, length).reportTo(outcome, tag));
    }

    /** Settles a GET_REQ by writing to its sink as much of the source as fits. */
    void serve(Message request, MemorySegment source, long offset, int length, Outcome outcome, long tag)
            throws ProtocolException {
        int count = Math.min(length, request.checkDescriptor(terms.fragments(), request.sinkLength()));
        Transfer done = answer(request, MessageType.GET_DONE);
        request.readDescriptor(done.sink);
        done.status = count;
        release(request, MessageType.GET_REQ);
        outbox.add(done.buffer(source, offset, count).reportTo(outcome, tag));
    }

    /** Settles an IMMEDIATE that has been read. */
    void consume(Message immediate) {
        release(immediate, MessageType.IMMEDIATE);
    }

    /**
     * As {@link #consume}, but if the peer cannot be waiting for the credit, leaves the work to {@link #catchUp}. The
     * program's reply then does not wait for it.
     */
    void consumeLazily(Message immediate) {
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
            consume(port.message(spent));
            spent = NONE;
        }
    }

    /** Settles a message that nobody wants. */
    void drop(Message message) throws ProtocolException {
        if (message.is(MessageType.IMMEDIATE)) {
            consume(message);
        } else if (message.is(MessageType.PUT_REQ)) {
            outbox.add(answer(message, MessageType.PUT_NAK));
            release(message, MessageType.PUT_REQ);
        } else {
            Transfer done = answer(message, MessageType.GET_DONE);
            done.status = Wire.NO_MATCH;
            outbox.add(done);
            release(message, MessageType.GET_REQ);
        }
    }

    private Transfer answer(Message request, MessageType type) throws ProtocolException {
        // Each side's requests are bounded by its reserved buffers, and each has one message in this queue at most.
        if (credits.noCreditQueued >= 2 * credits.depth) {
            throw Message.bad("more requests than it has buffers for their answers");
        }
        Transfer answer = transfers.begin(type);
        answer.peerCookie = request.requestCookie();
        return answer;
    }

    private void handle(Message message, MessageType type) throws ProtocolException {
        switch (type) {
            case NOOP -> peerClosing |= message.saysClosing();
            case PUT_ACK -> onPutAck(message);
            case PUT_NAK -> onPutNak(message);
            case PUT_DONE -> onWritten(message, MessageType.PUT_ACK, type);
            case GET_DONE -> onWritten(message, MessageType.GET_REQ, type);
            default -> throw Message.bad("a " + type + " on an established connection");
        }
        release(message, type);
        port.flushSoon();
    }

    private void onPutAck(Message ack) throws ProtocolException {
        Transfer put = transfers.claim(ack.replyCookie(), MessageType.PUT_REQ, MessageType.PUT_ACK);
        put.length = ack.checkDescriptor(terms.fragments(), put.length);
        ack.readDescriptor(put.sink);
        put.type = MessageType.PUT_DONE;
        put.peerCookie = ack.sinkCookie();
        put.status = put.length;
        outbox.add(put);
    }

    private void onPutNak(Message nak) throws ProtocolException {
        Transfer put = transfers.claim(nak.replyCookie(), MessageType.PUT_REQ, MessageType.PUT_NAK);
        if (nak.status() > 0) {
            throw Message.bad("a PUT_NAK with the status " + nak.status());
        }
        transfers.finish(put, nak.status());
    }

    private void onWritten(Message done, MessageType asked, MessageType type) throws ProtocolException {
        Transfer transfer = transfers.claim(done.replyCookie(), asked, type);
        int status = done.status();
        boolean cutShort = type == MessageType.PUT_DONE && status >= 0 && status < transfer.length;
        if (status > transfer.length || cutShort) {
            throw Message.bad("a " + type + " with the status " + status + " for a sink of " + transfer.length);
        }
        bulk.closeSink(transfer, Math.max(status, 0));
        transfers.finish(transfer, status);
    }

    private void release(Message message, MessageType type) {
        port.repost(message);
        credits.onReposted(type);
    }
}
