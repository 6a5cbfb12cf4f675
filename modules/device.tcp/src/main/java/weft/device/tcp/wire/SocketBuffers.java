package weft.device.tcp.wire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The device's socket buffers. A connection holds a buffer only while bytes are waiting in it, so idle connections hold
 * none. Thread-safe.
 */
public final class SocketBuffers {
    public static final int SIZE = 256 * 1024;

    private static final int STRIPES = 16;
    private static final int STRIPE_DISTANCE = 32;
    private static final int MAX_SPARE = 64;

    /** A thread mostly gets back the buffer that is warm in its own cache. */
    private final AtomicReferenceArray<@Nullable Buffer> recent = new AtomicReferenceArray<>(STRIPES * STRIPE_DISTANCE);

    private final ArrayDeque<Buffer> spare = new ArrayDeque<>();

    /** Native memory that the garbage collector frees. */
    public static final class Buffer {
        private final ByteBuffer bytes = ByteBuffer.allocateDirect(SIZE);

        public final MemorySegment memory = MemorySegment.ofBuffer(bytes);

        /** Returns the buffer's one view, set to this range. */
        public ByteBuffer window(int from, int to) {
            return bytes.limit(to).position(from);
        }
    }

    /** Throws {@link OutOfMemoryError} at the JVM's limit on direct memory. */
    public Buffer take() {
        Buffer buffer = recent.getAndSet(stripe(), null);
        if (buffer == null) {
            synchronized (spare) {
                buffer = spare.pollLast();
            }
        }
        return buffer != null ? buffer : new Buffer();
    }

    public void give(Buffer buffer) {
        if (!recent.compareAndSet(stripe(), null, buffer)) {
            synchronized (spare) {
                if (spare.size() < MAX_SPARE) {
                    spare.addLast(buffer);
                }
            }
        }
    }

    private static int stripe() {
        return (int) (Thread.currentThread().threadId() % STRIPES) * STRIPE_DISTANCE;
    }
}
