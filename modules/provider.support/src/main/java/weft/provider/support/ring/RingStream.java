package weft.provider.support.ring;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import weft.device.BadBufferException;
import weft.device.FrameRing;

/** A byte stream on a frame ring: each write is one or more frames, and a read copies straight out of them. */
public final class RingStream {
    private final FrameRing ring;
    private final Runnable onMalformed;

    /** The bytes of the oldest frame that have been read. */
    private int taken;

    private long read;

    /** Creates a stream that reports an empty frame, which no honest peer writes, to {@code onMalformed}. */
    public RingStream(FrameRing ring, Runnable onMalformed) {
        this.ring = ring;
        this.onMalformed = onMalformed;
    }

    public FrameRing frames() {
        return ring;
    }

    public int write(MemorySegment source, long offset, int length) {
        int done = 0;
        while (done < length && done < RingMessages.BUDGET) {
            int piece = Math.min(length - done, FrameRing.LONGEST);
            if (!ring.offer(source, offset + done, piece, 0)) {
                break;
            }
            done += piece;
        }
        if (done >= RingMessages.BUDGET) {
            ring.resumeLater();
        }
        return done;
    }

    public boolean writable() {
        return ring.hasRoom();
    }

    public int read(MemorySegment target, long offset, int length) {
        FrameRing frames = ring; // The ring's fences would have the field loaded and its class checked at every use.
        int done = 0;
        try {
            for (int size; done < length && done < RingMessages.BUDGET && (size = frames.next()) != FrameRing.NONE; ) {
                int left = size - taken;
                if (left == 0) {
                    onMalformed.run();
                    break;
                }
                int count = Math.min(left, length - done);
                frames.get(taken, target, offset + done, count);
                done += count;
                taken = count == left ? 0 : taken + count;
                if (count == left) {
                    frames.consume();
                }
            }
        } catch (BadBufferException e) {
            if (done == 0) {
                throw e; // Otherwise the bytes that were consumed are reported, or the stream would have a gap.
            }
        }
        read += done;
        return done;
    }

    public boolean readable() {
        return ring.next() != FrameRing.NONE;
    }

    public int peek(MemorySegment target, long offset, int length) {
        return ring.peek(taken, target, offset, length);
    }

    public int available() {
        return readable() ? ring.unread() - taken : 0;
    }

    public void skipAll() {
        taken = 0;
        for (int done = 0; ring.next() != FrameRing.NONE; ring.consume()) {
            done += Long.BYTES + ring.next();
            if (done > 2 * RingMessages.BUDGET) {
                ring.resumeLater();
                return;
            }
        }
    }

    /** Adds the counts to an endpoint's listing. */
    public void describe(Map<String, String> details, long written) {
        details.put("bytes_sent", Long.toString(written));
        details.put("bytes_received", Long.toString(read + available()));
        details.put("unread", Integer.toString(available()));
    }
}
