package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;
import weft.tool.measure.Traffic;

/** One {@link Endpoint#trySend} for each message, and a handler that copies each message out. */
final class InPlaceTraffic extends Traffic implements MessageHandler {
    private static final int LIMIT = 256;

    private final int size;
    private final boolean verify;
    private final PerfPayload payload;
    private final MemorySegment inbox;
    private final CompletionQueue queue;
    private final Endpoint[] lanes;

    /** The lanes' endpoint ids rise in steps of at least one from the first lane's, and index these counts. */
    private final long[] received;

    private long sent;
    private long unclaimed;
    private int lane;
    private int emptyWaits;
    private long quietSince;
    private @Nullable IOException failure;

    InPlaceTraffic(TrafficResources resources) throws IOException {
        size = resources.plan.size();
        verify = resources.plan.verify();
        payload = resources.payload();
        inbox = resources.allocate(size).segment();
        queue = resources.createQueue(1);
        lanes = resources.connectLanes(queue).toArray(Endpoint[]::new);
        received = new long[indexOf(lanes[lanes.length - 1]) + 1];
    }

    @Override
    public void send() throws IOException {
        long offset = payload.offset(sent);
        while (!lanes[lane].trySend(payload.bytes(), offset, size)) {
            await();
        }
        emptyWaits = 0;
        lane = next(lane, lanes.length);
        sent += lane == 0 ? 1 : 0;
    }

    @Override
    public boolean receive() throws IOException {
        while (unclaimed == 0) {
            await();
        }
        unclaimed--;
        return true;
    }

    /** Waits for messages or for room. Room may come with a wait for messages too, so a wait can be empty but short. */
    private void await() throws IOException {
        if (queue.await(this, LIMIT, PATIENCE_NANOS) > 0) {
            emptyWaits = 0;
        } else if (emptyWaits++ == 0) {
            quietSince = System.nanoTime();
        } else if (System.nanoTime() - quietSince >= PATIENCE_NANOS) {
            throw new IOException("the peer has not responded for "
                    + Duration.ofNanos(PATIENCE_NANOS).toSeconds() + " s");
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
        MemorySegment.copy(segment, offset, inbox, 0, length);
        unclaimed++;
        if (verify) {
            check(source, length);
        }
    }

    private void check(Endpoint source, int length) {
        try {
            payload.check(received[indexOf(source)]++, inbox, 0, length);
        } catch (IOException e) {
            failure = e;
        }
    }

    private int indexOf(Endpoint endpoint) {
        return Math.toIntExact(endpoint.id() - lanes[0].id());
    }

    @Override
    public void onEnd(Endpoint source) {
        FabricException cause = source.failure();
        failure = cause != null ? cause : new IOException("the peer closed a connection during the test");
    }
}
