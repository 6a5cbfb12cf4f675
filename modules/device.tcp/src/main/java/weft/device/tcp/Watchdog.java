package weft.device.tcp;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Timers;
import weft.device.PathOptions;
import weft.device.Status;

/**
 * A connection's deadlines. It ticks from the first traffic until the peer has answered a probe sent after the last.
 * From then on the kernel's keepalive watches, which it does only while nothing is unacknowledged.
 *
 * <p>Silence is counted in ticks, not in time, so a pause of this process is not held against the peer.
 */
final class Watchdog {
    private static final int TICKS_PER_TIMEOUT = 10;
    private static final int SILENT_TICKS = 8;
    private static final long RETRY_NANOS = 100_000_000;

    private final TcpReliablePair pair;
    private final Stream stream;
    private final EventLoop loop;
    private final Duration timeout;
    private final Runnable tick;

    private Timers.@Nullable Entry ticker;
    private Timers.@Nullable Entry stallDeadline;
    private int stalledAt;
    private long traffic = -1;
    private long heard;
    private int silentTicks;
    private boolean probed;
    private boolean stopped;

    Watchdog(TcpReliablePair pair, Stream stream, EventLoop loop, Duration timeout) {
        this.pair = pair;
        this.stream = stream;
        this.loop = loop;
        this.timeout = timeout;
        Runnable onTick = this::onTick;
        tick = () -> pair.queue.locked(onTick);
    }

    /** Called after every turn of the stream. */
    void observe() {
        boolean stalled = stream.reader().stalled();
        if (ticker == null && (stalled || stream.traffic() != traffic)) {
            silentTicks = 0;
            heard = stream.heard();
            scheduleTick();
        }
        if (stallDeadline != null && (!stalled || stream.delivered() != stalledAt)) {
            stallDeadline.cancel();
            stallDeadline = null;
        }
        if (stalled && stallDeadline == null && stream.peerRetries() != PathOptions.FOR_EVER) {
            int message = stream.delivered();
            stalledAt = message;
            stallDeadline = loop.schedule(
                    stream.peerRetries() * RETRY_NANOS, () -> pair.queue.locked(() -> onRetriesSpent(message)));
        }
    }

    private void scheduleTick() {
        ticker = loop.schedule(timeout.toNanos() / TICKS_PER_TIMEOUT, tick);
    }

    private void onTick() {
        pair.serve(); // The owner may be neither polling nor armed, and the peer should not pay for that.
        if (stopped) {
            return;
        }
        boolean silent = stream.heard() == heard && stream.reader().listening();
        heard = stream.heard();
        if (probed && stream.traffic() == traffic && stream.settled()) {
            ticker = null;
            return;
        }
        traffic = stream.traffic();
        silentTicks = silent ? silentTicks + 1 : 0;
        if (silentTicks == SILENT_TICKS) {
            pair.abort(new Breakage(
                    Status.PEER_GONE,
                    "the peer did not answer within " + timeout.toMillis() + " ms; check the network, or raise "
                            + TcpProvider.TIMEOUT.name()));
            return;
        }
        scheduleTick();
        probed = stream.probe();
        pair.flush();
    }

    private void onRetriesSpent(int message) {
        pair.serve();
        if (!stopped && stream.reader().stalled() && stream.delivered() == message) {
            pair.breakDown(Termination.NO_RECEIVE.found());
        }
    }

    void stop() {
        stopped = true;
        if (ticker != null) {
            ticker.cancel();
        }
        if (stallDeadline != null) {
            stallDeadline.cancel();
        }
    }
}
