package weft.device;

/** One sleep in the kernel until a {@link WorkQueue} has work. The object may be reused for the next sleep. */
public interface DeviceWait {
    /**
     * Sleeps, without the queue's lock, until there is work, {@link #wakeUp} is called or the time is up; or returns
     * early for no reason. Called exactly once for each {@link WorkQueue#prepareWait}, and safe if the queue is closed
     * meanwhile. It need not notice interruption, so callers wait for milliseconds at a time. Afterwards the queue is
     * not armed.
     */
    void await(long nanos);

    /** How long the last {@link #await} took to return after a peer had woken it, or 0 if that is unknown. */
    default long wakeUpNanos() {
        return 0;
    }

    /** Ends the wait, even if it has only been prepared. Needs the queue's lock. */
    void wakeUp();
}
