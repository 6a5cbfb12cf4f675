package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.Host;
import weft.provider.support.progress.ProgressQueue;

/**
 * Copies between the program's buffers and staging memory, at most 1 MiB in one post or poll, so that the queue's lock
 * is not held for long. A copy that returns false is unfinished: the owner is woken later, and repeats the same call.
 */
final class SlicedCopy {
    private static final int SLICE_BYTES = 1 << 20;

    private final ProgressQueue queue;
    private final Runnable wake;
    private Host.@Nullable Timer timer;
    private int turn;
    private int budget = SLICE_BYTES;
    private int done;
    private boolean sliced = true;

    SlicedCopy(ProgressQueue queue, Runnable wake) {
        this.queue = queue;
        this.wake = wake;
    }

    boolean toBuffer(MemorySegment staging, long from, MemorySegment buffer, long offset, int length) {
        int start = takeOffset();
        int count = spend(length - start);
        BufferAccess.toBuffer(staging, from + start, buffer, offset + start, count);
        return reached(start + count, length);
    }

    boolean fromBuffer(MemorySegment buffer, long offset, MemorySegment staging, long to, int length) {
        int start = takeOffset();
        int count = spend(length - start);
        BufferAccess.fromBuffer(buffer, offset + start, staging, to + start, count);
        return reached(start + count, length);
    }

    /** Makes every later call finish its copy, because the owner is ending and cannot be woken. */
    void stopSlicing() {
        sliced = false;
        if (timer != null) {
            timer.cancel();
        }
    }

    /** Resets the offset, so that a copy which throws leaves nothing behind for the next. */
    private int takeOffset() {
        int start = done;
        done = 0;
        return start;
    }

    private int spend(int wanted) {
        if (!sliced) {
            return wanted;
        }
        if (turn != queue.turn()) {
            turn = queue.turn();
            budget = SLICE_BYTES;
        }
        int count = Math.min(wanted, budget);
        budget -= count;
        return count;
    }

    private boolean reached(int end, int length) {
        if (end == length) {
            return true;
        }
        done = end;
        if (timer == null) {
            timer = queue.after(0, () -> {
                timer = null;
                wake.run();
            });
        }
        return false;
    }
}
