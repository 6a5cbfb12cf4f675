package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;

/** Remote reads. The peer only polls, until a message tells it that the round is over. */
final class ReadTraffic extends RemoteTraffic {
    private final MemorySegment inbox;
    private final boolean reading;
    private long posted;

    ReadTraffic(TrafficResources resources) throws IOException {
        super(resources, Access.REMOTE_READ);
        inbox = resources.allocate(size).segment();
        reading = resources.initiates;
    }

    @Override
    public void send() throws IOException {
        while (inFlight == window || !remote[lane].read(inbox, 0, size, theirs[lane], payload.offset(posted), posted)) {
            progress();
        }
        posted++;
        inFlight++;
        lane = next(lane, lanes.length);
    }

    @Override
    public void settle() throws IOException {
        super.settle();
        if (reading) {
            while (!lanes[0].send(payload.bytes(), 0, 1, 0)) {
                progress();
            }
            inFlight++;
            super.settle();
        }
    }

    @Override
    public long echo(long count) throws IOException {
        return drain(count);
    }

    @Override
    public long drain(long count) throws IOException {
        receive();
        return count;
    }

    @Override
    void onArrival(Completions batch, int index) throws IOException {
        if (batch.kind(index) == CompletionKind.READ) {
            payload.check(batch.context(index), inbox, 0, size);
        }
    }
}
