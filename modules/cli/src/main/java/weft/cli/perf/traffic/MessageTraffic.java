package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.device.Access;
import weft.fabric.Buffers;
import weft.fabric.Completions;
import weft.fabric.Endpoint;

/** Sends into posted receives. Unless they are verified, all receives share one buffer. */
final class MessageTraffic extends PostedTraffic {
    private static final int WINDOW = 256;
    private static final int RECEIVES = 512;
    private static final int VERIFIED_BYTES = 16 << 20;

    private final Endpoint[] lanes;
    private final long[] sent;
    private final long[] received;
    private final int depth;
    private final long stride;
    private final MemorySegment inbox;
    private final Buffers burst;
    private final Buffers alike = Buffers.withCapacity(BATCH);
    private int lane;

    MessageTraffic(TrafficResources resources) throws IOException {
        PerfPlan plan = resources.plan;
        int slots = plan.verify() ? Math.min(RECEIVES, VERIFIED_BYTES / plan.size()) : RECEIVES;
        int perLane = Math.max(slots / plan.connections(), plan.verify() ? 1 : 2);
        super(resources, WINDOW, perLane * plan.connections());
        depth = perLane;
        stride = plan.verify() ? size : 0;
        // Remote write access lets a provider with a rendezvous place long messages directly.
        inbox = resources
                .allocate(Math.max(size, stride * depth * plan.connections()), Access.REMOTE_WRITE)
                .segment();
        lanes = resources.connectLanes(queue).toArray(Endpoint[]::new);
        sent = new long[lanes.length];
        received = new long[lanes.length];
        burst = Buffers.withCapacity(plan.batch());
        for (int i = 0; i < plan.batch(); i++) {
            burst.add(payload.bytes(), 0, size);
        }
        while (plan.batch() > 1 && lanes.length == 1 && stride == 0 && alike.size() < BATCH) {
            alike.add(inbox, 0, size);
        }
        for (int slot = 0; slot < depth * lanes.length; slot++) {
            postReceive(slot); // A full receive queue refuses the rest, which is harmless.
        }
    }

    @Override
    public void send() throws IOException {
        long offset = payload.offset(sent[lane]++);
        while (inFlight == window || !lanes[lane].send(payload.bytes(), offset, size, 0)) {
            progress();
        }
        inFlight++;
        lane = next(lane, lanes.length);
    }

    @Override
    public void flood(long count) throws IOException {
        int batch = burst.size();
        long left = count;
        for (; batch > 1 && left >= batch; left -= batch) {
            sendBurst();
        }
        super.flood(left);
    }

    private void sendBurst() throws IOException {
        for (int posted = 0; posted < burst.size(); ) {
            int more = inFlight + burst.size() > window ? 0 : lanes[lane].sendEach(burst, posted, 0);
            if (more == 0) {
                progress();
            }
            posted += more;
            inFlight += more;
        }
        lane = next(lane, lanes.length);
    }

    @Override
    boolean postReceive(int slot) {
        return lanes[laneOf(slot)].receive(inbox, slot * stride, size, slot);
    }

    @Override
    int postAlike(int count) {
        return alike.size() == 0 ? 0 : lanes[0].receiveEach(alike, BATCH - count, 0);
    }

    @Override
    void onArrival(Completions batch, int index) throws IOException {
        if (stride != 0) {
            int slot = (int) batch.context(index);
            payload.check(received[laneOf(slot)]++, inbox, slot * stride, batch.length(index));
        }
    }

    private int laneOf(int slot) {
        return lanes.length == 1 ? 0 : slot / depth;
    }
}
