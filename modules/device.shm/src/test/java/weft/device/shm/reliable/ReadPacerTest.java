package weft.device.shm.reliable;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

/** Only a flood makes a reader pause. */
class ReadPacerTest {
    private static final int WAITS = 100_000;

    private static int pauses(int framesEachWait, int bytesWrittenEachWait) {
        ReadPacer pacer = new ReadPacer();
        int pauses = 0;
        for (long wait = 1; wait <= WAITS; wait++) {
            pauses += pacer.shouldPause(wait * framesEachWait, wait * bytesWrittenEachWait) ? 1 : 0;
        }
        return pauses;
    }

    @Test
    void aSideThatAnswersNeverPauses() {
        assertEquals(0, pauses(1, 72) + pauses(100, 72));
    }

    @Test
    void framesThatComeSinglyAreSeldomDelayed() {
        assertTrue(pauses(1, 0) < WAITS / 5_000);
    }

    @Test
    void aFloodIsPacedThroughout() {
        assertTrue(pauses(10, 0) > WAITS - 10);
    }
}
