package weft.cli.perf.traffic;

import java.io.IOException;
import java.time.Duration;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.tool.measure.Traffic;

/** Traffic of posted operations: keeps receives posted, and counts what completes. */
abstract class PostedTraffic extends Traffic {
    static final int BATCH = 64;

    final int size;
    final PerfPayload payload;
    final CompletionQueue queue;

    /** The most operations, other than receives, that may be in flight. */
    final int window;

    int inFlight;

    private final Completions batch = Completions.withCapacity(BATCH);
    private final int[] usedSlots = new int[BATCH];
    private int used;
    private long unclaimed;

    PostedTraffic(TrafficResources resources, int window, int receives) throws IOException {
        this.size = resources.plan.size();
        this.payload = resources.payload();
        this.window = window;
        this.queue = resources.createQueue(window + receives);
    }

    /** Posts a receive with the slot as its context, and returns whether there was room. */
    abstract boolean postReceive(int slot);

    /** Posts up to {@code count} receives in one call, if all slots share a buffer, and returns how many it posted. */
    int postAlike(int count) {
        return 0;
    }

    /** Checks a received message, a notification or a completed read. */
    abstract void onArrival(Completions batch, int index) throws IOException;

    @Override
    public boolean receive() throws IOException {
        while (!claim()) {
            progress();
        }
        return true;
    }

    @Override
    public void settle() throws IOException {
        while (inFlight > 0) {
            progress();
        }
        repost();
    }

    /** Consumes one counted arrival, and returns false if there is none. */
    final boolean claim() {
        if (unclaimed == 0) {
            return false;
        }
        unclaimed--;
        return true;
    }

    final void progress() throws IOException {
        if (!progress(PATIENCE_NANOS)) {
            throw new IOException("the peer has not responded for "
                    + Duration.ofNanos(PATIENCE_NANOS).toSeconds() + " s");
        }
    }

    /** Handles one batch of completions, and returns false if none came in time. */
    final boolean progress(long timeoutNanos) throws IOException {
        repost();
        int count = queue.await(batch, timeoutNanos);
        for (int i = 0; i < count; i++) {
            switch (batch.kind(i)) {
                case SENT, WRITTEN, ATOMIC -> inFlight--;
                case RECEIVED, NOTIFIED -> {
                    onArrival(batch, i);
                    usedSlots[used++] = (int) batch.context(i);
                    unclaimed++;
                }
                case READ -> {
                    onArrival(batch, i);
                    inFlight--;
                    unclaimed++;
                }
                case END -> throw new IOException("the peer closed a connection during the test");
                case FAILED -> throw batch.failure(i);
            }
        }
        return count > 0;
    }

    /** Reposts the completed receives. It runs just before the next wait, so that it never delays a reply. */
    private void repost() {
        for (int i = used > 1 ? postAlike(used) : 0; i < used; i++) {
            if (!postReceive(usedSlots[i])) {
                throw new IllegalStateException("a receive was refused although one had just completed");
            }
        }
        used = 0;
    }
}
