package weft.cli.perf.traffic;

import java.io.IOException;
import weft.device.Access;
import weft.fabric.Completions;

/** Remote writes. A ping notifies the peer; a flood does so only with each connection's last write. */
final class WriteTraffic extends RemoteTraffic {
    private long sent;
    private long received;

    WriteTraffic(TrafficResources resources) throws IOException {
        super(resources, Access.REMOTE_WRITE);
    }

    @Override
    public void send() throws IOException {
        long offset = payload.offset(sent++);
        while (inFlight == window
                || !remote[lane].writeAndNotify(payload.bytes(), offset, size, theirs[lane], 0, 0, 0)) {
            progress();
        }
        inFlight++;
        lane = next(lane, lanes.length);
    }

    @Override
    public void flood(long count) throws IOException {
        if (verify) {
            for (long i = 0; i < count; i++) {
                send();
                receive();
            }
            return;
        }
        for (long i = notifications(count); i < count; i++) {
            write();
        }
        super.flood(notifications(count));
    }

    @Override
    public long drain(long count) throws IOException {
        if (verify) {
            return echo(count);
        }
        super.drain(notifications(count));
        return count;
    }

    @Override
    void onArrival(Completions batch, int index) throws IOException {
        payload.check(received++, ours[(int) batch.context(index)], 0, batch.length(index));
    }

    private void write() throws IOException {
        while (inFlight == window || !remote[lane].write(payload.bytes(), 0, size, theirs[lane], 0, 0)) {
            progress();
        }
        inFlight++;
        lane = next(lane, lanes.length);
    }

    private long notifications(long count) {
        return Math.min(count, lanes.length);
    }
}
