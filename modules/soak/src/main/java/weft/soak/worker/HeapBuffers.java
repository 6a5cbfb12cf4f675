package weft.soak.worker;

import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The heap buffers of conversations. They are reused, so that a write after its operation has completed corrupts
 * another conversation's checked bytes and is found. Thread-safe.
 */
final class HeapBuffers {
    private static final int COUNT = 32;
    private static final Queue<MemorySegment> SPARE = new ConcurrentLinkedQueue<>();
    private static final AtomicInteger IN_USE = new AtomicInteger();

    private HeapBuffers() {}

    /** Returns an array that is large enough for any conversation, or null if too many are in use. */
    static @Nullable MemorySegment take() {
        if (IN_USE.incrementAndGet() > COUNT) {
            IN_USE.decrementAndGet();
            return null;
        }
        MemorySegment spare = SPARE.poll();
        return spare != null ? spare : MemorySegment.ofArray(new byte[2 * CheckedPieces.LARGEST]);
    }

    /** Drops the spare arrays, so that any which a fabric still points at shows as growth of the heap. */
    static void dropSpares() {
        SPARE.clear();
    }

    static void giveBack(MemorySegment buffer) {
        SPARE.add(buffer);
        IN_USE.decrementAndGet();
    }
}
