package weft.provider.o2ib.endpoint;

import java.lang.foreign.MemorySegment;
import weft.device.DeviceException;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.TransferListener;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/** Cuts an endpoint's sends into pieces, and sends and completes them in order. */
final class PieceSender implements TransferListener {
    private static final long END_TAG = -1;
    private static final long NOTICE_TAG = -2;

    private final O2ibConnection connection;
    private final OperationQueue sends;
    private final LNetHeader header = new LNetHeader();
    private final long dataBits;
    private final long endBits;

    // Each piece is tagged with the number of its send. The send's note counts its unfinished pieces.
    private long completed;
    private int nextOffset;
    private boolean endQueued;
    private boolean endSent;
    private int errorStatus;

    PieceSender(O2ibConnection connection, OperationQueue sends, long timeoutNanos) {
        this.connection = connection;
        this.sends = sends;
        this.dataBits = EndpointFraming.matchBits(EndpointFraming.DATA, timeoutNanos);
        this.endBits = EndpointFraming.matchBits(EndpointFraming.END, timeoutNanos);
        header.to(connection.params.peerNid(), LNetHeader.LUSTRE_PID);
    }

    /** Sends and completes the oldest send if it is the only one and can leave at once, and returns whether it did. */
    boolean sendSmall() {
        Operation send = sends.next();
        if (send == null || sends.size() != 1 || nextOffset != 0 || errorStatus != 0) {
            return false;
        }
        header.put(EndpointFraming.PORTAL, dataBits, 0, send.length, send.length);
        if (!connection.sendNow(header, send.segment, send.offset)) {
            return false;
        }
        sends.complete();
        completed++;
        return true;
    }

    /** Starts sends. At most one piece is left queued, because pieces in different transmit queues can be reordered. */
    void start() throws DeviceException {
        for (Operation send = sends.next(); send != null && hasRoom(); send = sends.next()) {
            int length = Math.min(send.length - nextOffset, EndpointFraming.PIECE);
            long offset = send.offset + nextOffset;
            header.put(EndpointFraming.PORTAL, dataBits, nextOffset, send.length, length);
            if (!connection.sendNow(header, send.segment, offset)) {
                connection.send(header, send.segment, offset, this, completed + sends.inFlight());
                send.note++;
            }
            nextOffset += length;
            if (nextOffset == send.length) {
                nextOffset = 0;
                sends.start();
            }
        }
    }

    /** Posts what the credits allow, and returns whether the transmit queues are empty. */
    boolean hasRoom() throws DeviceException {
        if (connection.hasBacklog()) {
            connection.post();
        }
        return !connection.hasBacklog();
    }

    void complete() throws FabricException {
        if (errorStatus != 0) {
            throw new FabricException(
                    Reason.CONNECTION_LOST, "the peer could not take a message (error " + errorStatus + ")");
        }
        while (sends.inFlight() > 0 && sends.head().note == 0) {
            sends.complete();
            completed++;
        }
    }

    /** Sends END once every send has completed. */
    void end() {
        if (!endQueued && sends.isEmpty()) {
            endQueued = true;
            header.put(EndpointFraming.PORTAL, endBits, 0, connection.acknowledged ? 0 : EndpointFraming.CONFIRM, 0);
            connection.send(header, MemorySegment.NULL, 0, this, END_TAG);
        }
    }

    /** Whether END's send has completed. */
    boolean isEndSent() {
        return endSent;
    }

    /** Whether END has reached the peer. On iWARP a completed send has only reached TCP, so the peer must say so. */
    boolean isEndDelivered() {
        return connection.acknowledged ? endSent : endQueued && connection.receivePath.isEndConfirmed();
    }

    /** Tells the peer that one of its messages was too long. */
    void report(OversizedMessage message) {
        header.put(EndpointFraming.PORTAL, EndpointFraming.TOO_LONG, message.room(), message.length(), 0);
        connection.send(header, MemorySegment.NULL, 0, this, NOTICE_TAG);
    }

    @Override
    public void onDone(long tag, int status) {
        if (status < 0) {
            errorStatus = status;
        } else if (tag == END_TAG) {
            endSent = true;
        } else if (tag != NOTICE_TAG) {
            Operation send = sends.get((int) (tag - completed));
            send.note--;
            send.done += status;
        }
    }
}
