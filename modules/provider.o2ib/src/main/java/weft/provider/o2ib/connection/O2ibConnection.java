package weft.provider.o2ib.connection;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import weft.device.DeviceException;
import weft.device.Feature;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageEncoder;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.support.common.Failures;

/**
 * An o2iblnd connection with agreed parameters. The owner's pump calls {@link #reap}, empties the {@link #receivePath},
 * starts transfers and ends with {@link #push}. If any of these throws, the owner must {@link #close} the connection.
 */
public final class O2ibConnection {
    /** What the time-out measures. */
    public enum TimeoutMode {
        /** The duration of each operation, as in Lustre. */
        PER_OPERATION,
        /** The peer's silence while operations wait, so that a reader may take its time. */
        WHILE_HEARD
    }

    public final ConnectionParams params;
    public final ReceivePath receivePath;

    private final O2ibEnvironment env;
    /** Whether a completed send has reached the peer, which on iWARP it may not have. */
    public final boolean acknowledged;

    private final O2ibQueuePair pair;
    private final Credits credits;
    private final TransferTable transfers = new TransferTable();
    private final BulkMemory bulk;
    private final TransmitPath transmitPath;
    private final ConnectionTimer timer;

    public O2ibConnection(O2ibEnvironment env, O2ibQueuePair pair, ConnectionParams params, TimeoutMode timeoutMode) {
        this.env = env;
        this.pair = pair;
        this.acknowledged = pair.adapter.offers(Feature.ACKNOWLEDGED_SENDS);
        this.params = params;
        this.credits = new Credits(params.version(), params.depth());
        this.bulk = new BulkMemory(pair, env.regions());
        O2ibTunables tunables = env.tunables();
        byte[] buffer = new byte[O2ibWire.LARGEST_MESSAGE];
        MessageEncoder encoder = new MessageEncoder(buffer, params, tunables.order(), tunables.checksums());
        this.transmitPath = new TransmitPath(pair, credits, transfers, bulk, encoder);
        this.receivePath = new ReceivePath(pair, params, credits, transfers, bulk, transmitPath);
        this.timer = new ConnectionTimer(timeoutMode);
    }

    /** Whether the connecting side is known to have the CONNACK, so that sending may begin. */
    public boolean isEstablished() {
        return pair.isEstablished();
    }

    /** Sends a small message so that its buffer is free on return, or returns false. Call {@link #flush} next. */
    public boolean sendNow(LNetHeader header, MemorySegment payload, long offset) {
        if (header.payloadLength() > O2ibWire.LARGEST_IMMEDIATE || !transmitPath.sendNow(header, payload, offset)) {
            return false;
        }
        timer.onActivity();
        return true;
    }

    /** Queues an LNet message, as an IMMEDIATE if it fits and otherwise as a PUT_REQ. */
    public void send(LNetHeader header, MemorySegment payload, long offset, TransferListener listener, long tag) {
        int length = header.payloadLength();
        O2ibTransfer transfer =
                transfers.begin(length <= O2ibWire.LARGEST_IMMEDIATE ? MessageType.IMMEDIATE : MessageType.PUT_REQ);
        transfer.header.copyFrom(header);
        transfer.status = length;
        transmitPath.add(transfer.buffer(payload, offset, length).reportTo(listener, tag));
    }

    /** Queues a GET_REQ, which the peer answers by writing to the sink. */
    public void get(LNetHeader header, MemorySegment sink, long offset, int length, TransferListener listener) {
        O2ibTransfer transfer = transfers.begin(MessageType.GET_REQ);
        transfer.header.copyFrom(header);
        transmitPath.add(transfer.buffer(sink, offset, length).reportTo(listener, 0));
    }

    /** Whether messages are queued, which a new message might overtake or wait behind. */
    public boolean hasBacklog() {
        return credits.ordinaryQueued + credits.reservedQueued > 0;
    }

    public int transferCount() {
        return transfers.count();
    }

    /** Returns the message in a receive buffer that the owner holds. */
    public O2ibMessage held(int index) {
        return pair.message(index);
    }

    /** Makes the next push send something, if only a NOOP. */
    public void keepAlive() {
        credits.keepaliveDue = true;
    }

    /** Tells the peer that this side is closing. A NOOP carries the notice, because the peer may hold every credit. */
    public void announceClosing() {
        if (credits.noticeDue == 0) {
            credits.noticeDue = O2ibWire.CLOSING;
        }
    }

    /** Tells the peer that its end has arrived, and so everything before it. */
    public void confirmEnd() {
        credits.noticeDue = O2ibWire.END_CONFIRMED;
    }

    /** Ends the transfers whose last message has reached the peer. */
    public void reap() {
        transmitPath.reap();
    }

    /** Posts the queued messages that credits allow. Call {@link #flush} next. */
    public void post() throws DeviceException {
        if (!transmitPath.isQuiet()) {
            timer.onActivity();
            transmitPath.push();
        }
    }

    public void flush() {
        pair.flush();
    }

    /** Whether {@link #push} has nothing urgent to do, and so may be skipped. */
    public boolean isIdle() {
        return transfers.count() == 0
                && transmitPath.isQuiet()
                && receivePath.canLag()
                && pair.isIdle()
                && !timer.expired;
    }

    /** Posts and flushes, or throws why the connection cannot go on. */
    public void push() throws IOException {
        IOException loss = pair.loss();
        if (loss != null) {
            throw loss;
        }
        if (timer.expired) {
            env.counters().increment("o2ib_timeouts");
            throw new FabricException(
                    Reason.TIMED_OUT,
                    "the peer did not answer for " + env.tunables().timeoutNanos() / 1_000_000
                            + " ms; raise o2ib.timeout if it is only slow");
        }
        receivePath.catchUp();
        post();
        pair.flush();
    }

    /** Converts a cause to a fabric failure that names the transfers still pending. */
    public FabricException explain(IOException cause) {
        String pending = transfers.report();
        String why = Failures.clause(cause) + (pending.isEmpty() ? "" : " (pending: " + pending + ")");
        return new FabricException(Failures.reason(cause), why, cause);
    }

    public void describe(Map<String, String> details) {
        details.put("version", Integer.toString(O2ibWire.ordinal(params.version())));
        details.put("peer_nid", Nid.text(params.peerNid()));
        details.put("depth", Integer.toString(params.depth()));
        details.put("credits", Integer.toString(credits.credits));
        details.put("owed", Integer.toString(credits.owed));
        details.put("reserved", Integer.toString(credits.reserved));
        details.put("pending", transfers.report());
    }

    /** Disconnects and then aborts every transfer, so that the device no longer uses a buffer when it is given back. */
    public void close() {
        timer.stop();
        pair.close();
        bulk.close();
        if (transfers.count() > 0) {
            String report = "o2ib: closing to " + Nid.text(params.peerNid()) + " aborts: " + transfers.report();
            System.getLogger("weft").log(System.Logger.Level.DEBUG, report);
            transfers.abortAll();
        }
    }

    /** Closes, and frees the messages that the owner still held. */
    public void discard() {
        close();
        pair.discard();
    }

    /**
     * A connection's timer, for the operation time-out and the keepalive. The data path reads no clock. Instead the timer
     * ticks while there is traffic, and stamps the transfers that it finds. An idle connection ticks only for keepalives.
     */
    private final class ConnectionTimer {
        // A transfer is stamped up to a tick late and expires up to a tick late, so the error is a quarter of the
        // time-out.
        private static final int TICKS_PER_TIMEOUT = 8;

        private final TimeoutMode timeoutMode;
        private final long timeoutNanos;
        private final long keepaliveNanos;
        private final long tickNanos;

        private Host.Timer next = () -> {};
        private int generation;
        private boolean ticking;
        private boolean expired;
        private long postsSeen;
        private long arrivalsSeen;
        private long lastSendNanos;

        ConnectionTimer(TimeoutMode timeoutMode) {
            this.timeoutMode = timeoutMode;
            this.timeoutNanos = env.tunables().timeoutNanos();
            this.keepaliveNanos = env.tunables().keepaliveNanos();
            this.tickNanos =
                    Math.min(timeoutNanos, keepaliveNanos > 0 ? keepaliveNanos : timeoutNanos) / TICKS_PER_TIMEOUT;
            this.lastSendNanos = env.host().nanoTime();
            if (keepaliveNanos > 0) {
                schedule(keepaliveNanos);
            }
        }

        /** Starts the ticks, because something has been queued or sent. */
        void onActivity() {
            if (!ticking) {
                ticking = true;
                schedule(tickNanos);
            }
        }

        void stop() {
            generation++;
            next.cancel();
        }

        private void schedule(long delayNanos) {
            stop();
            int scheduled = generation;
            next = env.after(delayNanos, () -> {
                if (scheduled == generation) {
                    env.queue().progress(); // If this process was paused, the answers may be waiting unpolled.
                }
                if (scheduled == generation) {
                    tick(env.host().nanoTime());
                }
            });
        }

        private void tick(long now) {
            boolean sent = pair.posted() != postsSeen;
            boolean heard = receivePath.arrivals() != arrivalsSeen;
            postsSeen = pair.posted();
            arrivalsSeen = receivePath.arrivals();
            expired = transfers.longestWait(now, heard && timeoutMode == TimeoutMode.WHILE_HEARD) >= timeoutNanos;

            boolean keepaliveDue = !sent && keepaliveNanos > 0 && now - lastSendNanos >= keepaliveNanos;
            credits.keepaliveDue |= keepaliveDue;
            if (sent || keepaliveDue) {
                lastSendNanos = now;
            }

            ticking = sent || transfers.count() > 0;
            if (ticking) {
                schedule(tickNanos);
            } else if (keepaliveNanos > 0) {
                schedule(lastSendNanos + keepaliveNanos - now);
            }
        }
    }
}
