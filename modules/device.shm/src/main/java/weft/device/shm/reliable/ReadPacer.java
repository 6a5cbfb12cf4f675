package weft.device.shm.reliable;

import weft.device.shm.ring.BusyWait;

/**
 * Keeps a reader out of the cache lines that a flood of small frames is being written to. A reader that has caught up
 * takes each line from the writer several times over, and between distant cores that sets the rate. So it pauses for a
 * microsecond, for as long as each pause lets several frames gather. A side that also writes never pauses.
 */
final class ReadPacer {
    private static final long PAUSE_NANOS = 1_000;
    private static final int WORTH_A_PAUSE = 4;

    // A trial pause that gathers nothing delays one frame, so failed trials become rare.
    private static final int FIRST_TRIAL = 64;
    private static final int RAREST_TRIAL = 16 * 1024;

    private long framesRead;
    private long written;
    private long run;
    private int trialAfter = FIRST_TRIAL;
    private boolean pausing;

    /** Takes the ring's counts at the start of a wait that follows an empty look, and returns whether to pause. */
    boolean shouldPause(long smallFramesRead, long writePosition) {
        long frames = smallFramesRead - framesRead;
        framesRead = smallFramesRead;
        if (writePosition != written) {
            written = writePosition;
            run = 0;
            pausing = false;
        } else if (pausing) {
            pausing = frames >= WORTH_A_PAUSE;
            trialAfter = pausing ? FIRST_TRIAL : Math.min(2 * trialAfter, RAREST_TRIAL);
            run = 0;
        } else {
            run += frames;
            pausing = run >= trialAfter;
        }
        return pausing;
    }

    static void pause() {
        BusyWait.pause(PAUSE_NANOS);
    }
}
