package weft.provider.support.framing;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import weft.device.BufferAccess;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;

/** Gathers frames for a stream, so that a batch of small messages costs one write. It grows with use. */
final class MessageFramer {
    private static final int SMALLEST = 256;
    private static final int LARGEST = 16 * 1024;

    private final StreamLink stream;
    private final Session session;
    private byte[] bytes = new byte[SMALLEST];
    private MemorySegment view = MemorySegment.ofArray(bytes);
    private int written;
    private int end;

    MessageFramer(StreamLink stream, Session session) {
        this.stream = stream;
        this.session = session;
    }

    /** Adds a message's header and its first {@code count} bytes, or returns false. If it throws, it added nothing. */
    boolean add(MemorySegment source, long offset, int length, int count) {
        int size = FramedMessages.HEADER + count;
        if (size > bytes.length - end && !makeRoom(size)) {
            return false;
        }
        int body = end + FramedMessages.HEADER;
        FramedMessages.LENGTH.set(bytes, end, length);
        BufferAccess.fromBuffer(source, offset, bytes, body, count);
        end = body + count;
        return true;
    }

    private boolean makeRoom(int size) {
        if (end + size > LARGEST && !drain()) {
            return false;
        }
        if (end + size > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * Integer.highestOneBit(end + size - 1));
            view = MemorySegment.ofArray(bytes);
        }
        return true;
    }

    /** Whether the stream would take a byte. */
    boolean isOpen() {
        return !session.isOver() && stream.writable();
    }

    /** Writes what the stream has room for, and returns whether that was everything. */
    boolean drain() {
        if (written < end && isOpen()) {
            written += stream.write(view, written, end - written);
            session.sends().noteProgress();
        }
        if (written < end) {
            return false;
        }
        written = 0;
        end = 0;
        return true;
    }
}
