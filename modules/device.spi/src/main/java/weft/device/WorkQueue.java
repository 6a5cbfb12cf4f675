package weft.device;

import org.jspecify.annotations.Nullable;

/** A completion queue. Every method needs its lock. Completions go to each queue pair's {@link WorkHandler}. */
public interface WorkQueue extends AutoCloseable {
    /**
     * Does the work that is due on the attached queue pairs and calls their handlers. Never blocks, does a bounded
     * amount of work, is fair among queue pairs, and costs nothing for idle pairs.
     *
     * @return 0 only if there was nothing to do
     */
    int poll();

    /**
     * Asks for one call of the wake-up as soon as {@link #poll} has something to do, for a queue pair attached later
     * too. The call comes from a device thread that holds no lock, and may itself lock and poll. Extra calls are
     * harmless. Arming again is cheap.
     *
     * <p>Work that a local call makes ready at once, such as a post that completes immediately, need not cause a
     * wake-up: arm again after posting.
     *
     * @return false if there may be work already; the caller then polls and tries again. A device that cannot tell
     *     returns false once and true after the next empty poll
     */
    boolean arm();

    /**
     * An alternative to {@link #arm} that lets the calling platform thread sleep on the device itself, which saves the
     * hop through a device thread. Only one thread may wait at a time.
     *
     * @return null if there may be work already, or if the device cannot do this now; the caller then arms instead
     */
    default @Nullable DeviceWait prepareWait() {
        return null;
    }

    /** Is called as a thread starts to spin on the queue. A device may pause for a microsecond, to let a flood gather. */
    default void beforeWait() {}

    /** A barrier that lets the queue's lock do without atomic instructions, or null if the device has none. */
    default @Nullable ProcessBarrier barrier() {
        return null;
    }

    /** Releases the queue. Close its queue pairs first. */
    @Override
    void close();
}
