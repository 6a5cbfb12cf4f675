package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import weft.device.DeviceException;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/** An endpoint's sends: it cuts them into pieces, keeps them in order, and completes them in order. */
final class Sender implements Outcome {
    private static final long END_TAG = -1;
    private static final long NOTICE_TAG = -2;

    private final Connection connection;
    private final OperationQueue sends;
    private final Envelope envelope = new Envelope();
    private final long dataBits;
    private final long endBits;

    // Pieces are tagged with the number of their send, whose note counts those that are unfinished.
    private long completed;
    private int nextOffset;
    private boolean endQueued;
    private boolean endDelivered;
    private int refusal;

    Sender(Connection connection, OperationQueue sends, long timeoutNanos) {
        this.connection = connection;
        this.sends = sends;
        this.dataBits = Framing.matchBits(Framing.DATA, timeoutNanos);
        this.endBits = Framing.matchBits(Framing.END, timeoutNanos);
        envelope.to(connection.terms.peerNid(), Envelope.LUSTRE_PID);
    }

    boolean sendNow(MemorySegment source, long offset, int length) {
        return connection.sendNow(envelope.put(Framing.PORTAL, dataBits, 0, length, length), source, offset);
    }

    /** Starts what it can. At most one piece waits in the connection, because its queues do not keep their order. */
    void start() throws DeviceException {
        for (Operation send = sends.next(); send != null && hasRoom(); send = sends.next()) {
            int length = Math.min(send.length - nextOffset, Framing.PIECE);
            long offset = send.offset + nextOffset;
            envelope.put(Framing.PORTAL, dataBits, nextOffset, send.length, length);
            if (!connection.sendNow(envelope, send.segment, offset)) {
                connection.send(envelope, send.segment, offset, this, completed + sends.inFlight());
                send.note++;
            }
            nextOffset += length;
            if (nextOffset == send.length) {
                nextOffset = 0;
                sends.start();
            }
        }
    }

    /** Posts what the credits allow, and returns whether that was all. */
    boolean hasRoom() throws DeviceException {
        if (connection.hasBacklog()) {
            connection.post();
        }
        return !connection.hasBacklog();
    }

    void complete() throws FabricException {
        if (refusal != 0) {
            throw new FabricException(
                    Reason.CONNECTION_LOST, "the peer could not take a message (error " + refusal + ")");
        }
        while (sends.inFlight() > 0 && sends.head().note == 0) {
            sends.complete();
            completed++;
        }
    }

    /** Says that this side has closed, once every send has been completed. Returns whether the peer has that. */
    boolean end() {
        if (!endQueued && sends.isEmpty()) {
            endQueued = true;
            connection.send(envelope.put(Framing.PORTAL, endBits, 0, 0, 0), MemorySegment.NULL, 0, this, END_TAG);
        }
        return endDelivered;
    }

    /** Tells the peer that one of its messages was too long. */
    void report(OversizedMessage message) {
        envelope.put(Framing.PORTAL, Framing.TOO_LONG, message.room(), message.length(), 0);
        connection.send(envelope, MemorySegment.NULL, 0, this, NOTICE_TAG);
    }

    @Override
    public void onDone(long tag, int status) {
        if (status < 0) {
            refusal = status;
        } else if (tag == END_TAG) {
            endDelivered = true;
        } else if (tag != NOTICE_TAG) {
            Operation send = sends.get((int) (tag - completed));
            send.note--;
            send.done += status;
        }
    }
}
