package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import weft.device.DeviceException;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;

/**
 * An o2iblnd connection on agreed terms. Its user's pump calls {@link #reap}, empties the {@link #inbox}, starts
 * transfers and ends with {@link #push}. When any of them throws, the user {@linkplain #close closes} it.
 */
final class Connection {
    final Terms terms;
    final Inbox inbox;

    private final Site site;
    private final Port port;
    private final Credits credits;
    private final Transfers transfers = new Transfers();
    private final Bulk bulk;
    private final Outbox outbox;
    private final Watchdog watchdog;

    Connection(Site site, Port port, Terms terms, Watchdog.Patience patience) {
        this.site = site;
        this.port = port;
        this.terms = terms;
        this.credits = new Credits(terms.version(), terms.depth());
        this.bulk = new Bulk(port, site.fabric().regions());
        Encoder encoder = new Encoder(
                new byte[Wire.LARGEST_MESSAGE],
                terms,
                site.tuning().order(),
                site.tuning().checksums());
        this.outbox = new Outbox(port, credits, transfers, bulk, encoder);
        this.inbox = new Inbox(port, terms, credits, transfers, bulk, outbox);
        this.watchdog = new Watchdog(site, port, credits, transfers, inbox, patience);
    }

    /** Whether the connector is known to have its answer, so that sending may begin. */
    boolean isEstablished() {
        return port.isEstablished();
    }

    /** Sends a small message so that its buffer is free on return, or returns false. It needs a {@link #flush}. */
    boolean sendNow(Envelope envelope, MemorySegment payload, long offset) {
        if (envelope.payloadLength() > Wire.LARGEST_IMMEDIATE || !outbox.sendNow(envelope, payload, offset)) {
            return false;
        }
        watchdog.onActivity();
        return true;
    }

    /** Queues an LNet message, as an IMMEDIATE if it fits and otherwise as a PUT_REQ. */
    void send(Envelope envelope, MemorySegment payload, long offset, Outcome outcome, long tag) {
        int length = envelope.payloadLength();
        Transfer transfer =
                transfers.begin(length <= Wire.LARGEST_IMMEDIATE ? MessageType.IMMEDIATE : MessageType.PUT_REQ);
        transfer.envelope.copyFrom(envelope);
        transfer.status = length;
        outbox.add(transfer.buffer(payload, offset, length).reportTo(outcome, tag));
    }

    /** Queues a GET_REQ, which the peer answers by writing to the sink. */
    void get(Envelope envelope, MemorySegment sink, long offset, int length, Outcome outcome) {
        Transfer transfer = transfers.begin(MessageType.GET_REQ);
        transfer.envelope.copyFrom(envelope);
        outbox.add(transfer.buffer(sink, offset, length).reportTo(outcome, 0));
    }

    /** Whether a message that is queued now could pass an earlier one, or wait behind it. */
    boolean hasBacklog() {
        return credits.ordinaryQueued + credits.reservedQueued > 0;
    }

    int transferCount() {
        return transfers.count();
    }

    /** The message in a receive buffer that the user holds. */
    Message held(int index) {
        return port.message(index);
    }

    /** Has something sent, if only a NOOP. */
    void keepAlive() {
        credits.keepaliveDue = true;
    }

    /** Has the peer told, in a NOOP since it may be holding every credit, that this side is closing. */
    void sayClosing() {
        credits.closingDue = true;
    }

    /** Ends the transfers whose last message has reached the peer. */
    void reap() {
        outbox.reap();
    }

    /** Posts what can be posted. It needs a {@link #flush}. */
    void post() throws DeviceException {
        if (!outbox.isQuiet()) {
            watchdog.onActivity();
            outbox.push();
        }
    }

    void flush() {
        port.flush();
    }

    /** Whether {@link #push} can wait for the next pump, even if that never comes. */
    boolean isAtRest() {
        return transfers.count() == 0
                && outbox.isQuiet()
                && inbox.canLag()
                && port.isAtRest()
                && !watchdog.hasExpired();
    }

    /** Posts and flushes, or throws why the connection cannot go on. */
    void push() throws IOException {
        IOException loss = port.loss();
        if (loss != null) {
            throw loss;
        }
        if (watchdog.hasExpired()) {
            site.fabric().counters().increment("o2ib_timeouts");
            throw new FabricException(
                    Reason.TIMED_OUT,
                    "the peer did not answer for " + site.tuning().timeoutNanos() / 1_000_000
                            + " ms; raise o2ib.timeout if it is only slow");
        }
        inbox.catchUp();
        post();
        port.flush();
    }

    /** A failure in the fabric's terms, with the lists that are not empty. */
    FabricException explain(IOException cause) {
        String pending = transfers.report();
        String why = Failures.clause(cause) + (pending.isEmpty() ? "" : " (pending: " + pending + ")");
        return new FabricException(Failures.reason(cause), why, cause);
    }

    void describe(Map<String, String> details) {
        details.put("version", Integer.toString(Wire.ordinal(terms.version())));
        details.put("peer_nid", Nid.text(terms.peerNid()));
        details.put("depth", Integer.toString(terms.depth()));
        details.put("credits", Integer.toString(credits.credits));
        details.put("owed", Integer.toString(credits.owed));
        details.put("reserved", Integer.toString(credits.reserved));
        details.put("pending", transfers.report());
    }

    /** Disconnects, and only then aborts every transfer, so that no buffer is the device's when it is given back. */
    void close() {
        watchdog.stop();
        port.close();
        bulk.close();
        if (transfers.count() > 0) {
            String report = "o2ib: closing to " + Nid.text(terms.peerNid()) + " aborts: " + transfers.report();
            System.getLogger("weft").log(System.Logger.Level.DEBUG, report);
            transfers.abortAll();
        }
    }

    /** Frees the messages that the user still held at the close. */
    void discard() {
        port.discard();
    }
}
