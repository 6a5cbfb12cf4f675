package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/**
 * The records that have arrived, and the rest of the last one decrypted. The buffers are on the heap, where the JDK's
 * ciphers are fastest. Not thread-safe.
 */
final class TlsInput {
    /** A buffer holds one record until bulk data arrives, so that quiet connections stay small. */
    private static final int BULK_BYTES = 68 << 10;

    private final SSLEngine engine;
    private final ByteStream stream;
    private ByteBuffer records;
    private MemorySegment segment;
    private ByteBuffer decrypted = ByteBuffer.allocate(0);

    TlsInput(SSLEngine engine, ByteStream stream) {
        this.engine = engine;
        this.stream = stream;
        records = ByteBuffer.allocate(engine.getSession().getPacketBufferSize()).flip();
        segment = MemorySegment.ofArray(records.array());
    }

    /** Waits for more of the stream, and returns as {@link ByteStream#readWithin} does. */
    int receive(long timeoutNanos) throws FabricException {
        if (records.limit() == records.capacity() && records.capacity() < BULK_BYTES) {
            records = ByteBuffer.allocate(BULK_BYTES).put(records).flip();
            segment = MemorySegment.ofArray(records.array());
        } else if (records.position() > 0) {
            records.compact().flip();
        }
        int held = records.limit();
        int room = records.capacity() - held;
        int count = timeoutNanos == 0
                ? stream.read(segment, held, room)
                : stream.readWithin(segment, held, room, timeoutNanos);
        records.limit(held + Math.max(count, 0));
        return count;
    }

    /** The first byte of the next record, which says its type. */
    int nextType() {
        return records.get(records.position());
    }

    /** Decrypts one record if all of it has arrived, and keeps what the target has no room for. */
    SSLEngineResult unwrap(ByteBuffer target) throws SSLException {
        SSLEngineResult result = engine.unwrap(records, target);
        if (result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW) {
            int size = engine.getSession().getPacketBufferSize();
            decrypted = decrypted.capacity() < size ? ByteBuffer.allocate(size) : decrypted.clear();
            try {
                result = engine.unwrap(records, decrypted);
            } finally {
                decrypted.flip();
            }
            drainTo(target);
        }
        return result;
    }

    int available() {
        return decrypted.remaining();
    }

    void drainTo(ByteBuffer target) {
        int count = Math.min(decrypted.remaining(), target.remaining());
        target.put(decrypted.array(), decrypted.position(), count);
        decrypted.position(decrypted.position() + count);
    }
}
