package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.cli.peer.CommandLink;
import weft.fabric.Endpoint;
import weft.tool.measure.Traffic;

/** One write and at least one read of a stream for each message. */
final class StreamTraffic extends Traffic {
    private final CommandLink[] lanes;
    private final PerfPayload payload;
    private final MemorySegment inbox;
    private final int size;
    private int sendLane;
    private int receiveLane;
    private long sent;
    private long received;

    StreamTraffic(TrafficResources resources) throws IOException {
        size = resources.plan.size();
        payload = resources.payload();
        inbox = resources.allocate(size).segment();
        List<Endpoint> endpoints = resources.connectLanes(resources.createQueue(1));
        lanes = new CommandLink[endpoints.size()];
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = resources.dialogue.link().another(endpoints.get(i));
        }
    }

    @Override
    public void send() throws IOException {
        lanes[sendLane].write(payload.bytes(), payload.offset(sent++), size, PATIENCE_NANOS);
        sendLane = next(sendLane, lanes.length);
    }

    @Override
    public boolean receive() throws IOException {
        lanes[receiveLane].readFully(inbox, size, PATIENCE_NANOS);
        payload.check(received++, inbox, 0, size);
        receiveLane = next(receiveLane, lanes.length);
        return true;
    }
}
