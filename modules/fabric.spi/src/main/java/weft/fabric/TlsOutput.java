package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/** The records that have been encrypted, until the stream has taken them. No call waits. Not thread-safe. */
final class TlsOutput {
    /** A buffer holds one record until bulk data is written, so that quiet connections stay small. */
    private static final int BULK_BYTES = 68 << 10;

    private final SSLEngine engine;
    private final ByteStream stream;
    /** The bytes from {@link #sent} to the position have yet to be sent. */
    private ByteBuffer records = ByteBuffer.allocate(0);

    private MemorySegment segment = MemorySegment.NULL;
    private int sent;

    TlsOutput(SSLEngine engine, ByteStream stream) {
        this.engine = engine;
        this.stream = stream;
        resize(recordSize());
    }

    /** Encrypts as many records as fit, after any that the engine has queued. Everything earlier must have been sent. */
    void wrap(ByteBuffer source) throws SSLException {
        int wanted = source.remaining() > recordSize() ? BULK_BYTES : recordSize();
        if (records.capacity() < wanted) {
            resize(wanted);
        }
        SSLEngineResult result;
        do {
            result = engine.wrap(source, records);
        } while (source.hasRemaining() && result.bytesProduced() > 0);
    }

    /** Encrypts the handshake messages and alerts that the engine has queued, and returns false if some did not fit. */
    boolean wrapControl() throws SSLException {
        while (engine.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.NEED_WRAP) {
            SSLEngineResult result = engine.wrap(ByteBuffer.allocate(0), records);
            if (result.bytesProduced() == 0) {
                return result.getStatus() != SSLEngineResult.Status.BUFFER_OVERFLOW;
            }
        }
        return true;
    }

    /** Gives the stream what it has room for, and returns whether that was everything. */
    boolean send() throws FabricException {
        if (sent < records.position()) {
            sent += stream.write(segment, sent, records.position() - sent);
            if (sent < records.position()) {
                return false;
            }
        }
        records.clear();
        sent = 0;
        return true;
    }

    /** Sends the last records. What the stream has no room for is posted, so that it leaves with nobody waiting. */
    void finish(Endpoint endpoint) throws SSLException {
        while (!wrapControl()) {
            resize(records.capacity() + recordSize());
        }
        try {
            if (!send()) {
                if (!endpoint.send(segment, sent, records.position() - sent, 0)) {
                    throw new SSLException("the endpoint's queue is full");
                }
                sent = records.position();
            }
        } catch (FabricException _) {
            // The peer has closed, and needs no close-notify; or the endpoint has failed, which its close reports.
        }
    }

    private void resize(int capacity) {
        records = ByteBuffer.allocate(capacity).put(records.flip());
        segment = MemorySegment.ofArray(records.array());
    }

    private int recordSize() {
        return engine.getSession().getPacketBufferSize();
    }
}
