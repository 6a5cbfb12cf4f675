package weft.device;

/**
 * A full fence that one thread makes every other thread of the process execute. It lets a rare thread pay for both sides
 * of a handshake, so that the common thread needs no fence. Thread-safe.
 */
public interface ProcessBarrier {
    /** Whether {@link #run} may be called, now and from now on. The first call starts preparing, and does not wait. */
    boolean isReady();

    /** Returns once every running thread of the process has passed a full fence. */
    void run();
}
