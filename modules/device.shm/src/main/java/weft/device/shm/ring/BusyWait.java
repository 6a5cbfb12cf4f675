package weft.device.shm.ring;

/** A pause that is too short to sleep for. */
public final class BusyWait {
    private BusyWait() {}

    public static void pause(long nanos) {
        for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
            Thread.onSpinWait();
        }
    }
}
