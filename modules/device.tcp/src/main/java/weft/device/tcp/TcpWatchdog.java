package weft.device.tcp;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Timers;
import weft.device.PathOptions;
import weft.device.Status;
import weft.device.tcp.stream.IwarpStream;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/**
 * A connection's deadlines. A timer ticks while there is traffic, and until the peer has answered a probe sent after
 * it. TCP's keepalive then takes over; it works only while no data is unacknowledged.
 *
 * <p>Silence is counted in ticks, not in time, so a pause of this process is not held against the peer.
 */
final class TcpWatchdog {
    private static final int TICKS_PER_TIMEOUT = 10;
    private static final int SILENT_TICKS = 8;
    private static final long RETRY_NANOS = 100_000_000;

    private final TcpReliablePair pair;
    private final IwarpStream stream;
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

    TcpWatchdog(TcpReliablePair pair, IwarpStream stream, EventLoop loop, Duration timeout) {
        this.pair = pair;
        this.stream = stream;
        this.loop = loop;
        this.timeout = timeout;
        Runnable onTick = this::onTick;
        tick = () -> pair.locked(onTick);
    }

    /** Starts and cancels the timers to suit the stream's state. Called after the stream's I/O. */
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
            stallDeadline =
                    loop.schedule(stream.peerRetries() * RETRY_NANOS, () -> pair.locked(() -> onRetriesSpent(message)));
        }
    }

    private void scheduleTick() {
        ticker = loop.schedule(timeout.toNanos() / TICKS_PER_TIMEOUT, tick);
    }

    private void onTick() {
        pair.serve(); // Answer the peer even if the queue's owner is neither polling nor armed.
        if (stopped) {
            return;
        }
        boolean silent = stream.heard() == heard && stream.expectsToHear();
        heard = stream.heard();
        if (probed && stream.traffic() == traffic && stream.settled()) {
            ticker = null;
            return;
        }
        traffic = stream.traffic();
        silentTicks = silent ? silentTicks + 1 : 0;
        if (silentTicks == SILENT_TICKS) {
            pair.abort(new TcpPairError(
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
            pair.enterError(Termination.NO_RECEIVE.found());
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
