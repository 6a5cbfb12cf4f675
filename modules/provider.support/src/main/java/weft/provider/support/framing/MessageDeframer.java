package weft.provider.support.framing;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import weft.device.BufferAccess;
import weft.provider.support.link.StreamLink;

/** Reads ahead in a stream of frames, so that a run of small messages costs one read. It grows with use. */
final class MessageDeframer {
    private static final int SMALLEST = 256;
    private static final int LARGEST = 8 * 1024;

    private final StreamLink stream;
    private byte[] bytes = new byte[SMALLEST];
    private MemorySegment view = MemorySegment.ofArray(bytes);
    private int start;
    private int end;
    // Long messages are better read straight into their receives.
    private boolean readsAhead = true;

    MessageDeframer(StreamLink stream) {
        this.stream = stream;
    }

    boolean isEmpty() {
        return start == end;
    }

    /** Copies out the next message and returns its length, if all of it is here and fits. Otherwise returns -1. */
    int takeWhole(MemorySegment target, long offset, int room) {
        int length = wholeLength();
        if (length < 0 && readsAhead && stream.available() > 0) {
            refill();
            length = wholeLength();
        }
        if (length < 0 || length > room) {
            return -1;
        }
        int body = start + FramedMessages.HEADER;
        BufferAccess.toBuffer(bytes, body, target, offset, length);
        start = body + length;
        readsAhead = length <= FramedMessages.SMALL;
        return length;
    }

    /** Returns a negative number unless the whole next message has been read ahead. */
    private int wholeLength() {
        int held = end - start - FramedMessages.HEADER;
        int length = held < 0 ? -1 : (int) FramedMessages.LENGTH.get(bytes, start);
        return length > held ? -1 : length;
    }

    /** Whether a whole header has arrived. */
    boolean hasHeader() {
        if (end - start < FramedMessages.HEADER && stream.available() > 0) {
            refill();
        }
        return end - start >= FramedMessages.HEADER;
    }

    /** Takes a header that has arrived, and returns the length in it. */
    int takeHeader() {
        int length = (int) FramedMessages.LENGTH.get(bytes, start);
        start += FramedMessages.HEADER;
        readsAhead = length <= FramedMessages.SMALL;
        return length;
    }

    /** As {@link StreamLink#read}. */
    int read(MemorySegment target, long offset, int length) {
        int held = Math.min(length, end - start);
        BufferAccess.toBuffer(bytes, start, target, offset, held);
        start += held;
        return held == length ? held : held + stream.read(target, offset + held, length - held);
    }

    void skipAll() {
        start = end;
        stream.skipAll();
    }

    private void refill() {
        if (end == bytes.length && end < LARGEST) {
            bytes = Arrays.copyOf(bytes, 2 * end);
            view = MemorySegment.ofArray(bytes);
        }
        int held = end - start;
        if (held > 0) {
            System.arraycopy(bytes, start, bytes, 0, held);
        }
        start = 0;
        end = held + stream.read(view, held, (readsAhead ? bytes.length : FramedMessages.HEADER) - held);
    }
}
