package weft.tool.measure;

import java.io.IOException;
import java.time.Duration;
import org.HdrHistogram.Histogram;

/**
 * The measuring loops, over one way to move a message. They allocate nothing. The benchmarks run
 * Weft's Java peers in the same loops.
 *
 * <p>In a round, one process calls {@link #ping} while the other calls {@link #echo}, or {@link
 * #flood} while the other calls {@link #drain}, with the same count. Connections take turns.
 */
public abstract class Traffic {
    public static final long PATIENCE_NANOS = Duration.ofSeconds(60).toNanos();

    /** Sends one message, waiting for room if need be. */
    public abstract void send() throws IOException;

    /** Waits until the next message is in our own buffer. Returns false if it is lost, which ends the round. */
    public abstract boolean receive() throws IOException;

    /** Runs in the initiator before each round, untimed. */
    public void prepare() throws IOException {}

    /** Waits for whatever the round has left in flight. */
    public void settle() throws IOException {}

    /**
     * Records the time from each send to the next, which is one round trip. The clock is read while
     * the message travels, so that reading it is not part of the trip.
     */
    public final void ping(long count, Histogram roundTrips) throws IOException {
        send();
        long last = System.nanoTime();
        for (long i = 1; receive() && i < count; i++) {
            send();
            long now = System.nanoTime();
            roundTrips.recordValue(Math.min(now - last, PATIENCE_NANOS));
            last = now;
        }
    }

    /** Returns how many messages arrived. */
    public long echo(long count) throws IOException {
        long done = 0;
        for (; done < count && receive(); done++) {
            send();
        }
        return done;
    }

    public void flood(long count) throws IOException {
        for (long i = 0; i < count; i++) {
            send();
        }
    }

    /** Returns how many messages arrived. */
    public long drain(long count) throws IOException {
        long done = 0;
        while (done < count && receive()) {
            done++;
        }
        return done;
    }

    protected static int next(int lane, int lanes) {
        return lane + 1 == lanes ? 0 : lane + 1;
    }
}
