package weft.provider.mpxy.runtime;

import java.util.concurrent.TimeUnit;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mcm;

/**
 * How a datagram is repeated until it is answered.
 *
 * @param firstNanos the first wait, which doubles each time, up to 512 times its length
 * @param count how often it is sent in all
 */
public record McmRetries(long firstNanos, int count) {
    private static final int MOST_DOUBLINGS = 9;
    private static final int DISCONNECT_MILLIS = 1000;
    private static final int FEWEST_DISCONNECTS = 6;
    private static final int FEWER_THAN_REQUESTS = 4;

    public static McmRetries of(Mcm.Op op, Config config) {
        int count = config.get(Option.MCM_RETRY_COUNT);
        int request = config.get(Option.MCM_REQ_TIMEOUT_MS);
        return switch (op) {
            case REQ -> inMillis(request, count);
            case REP -> inMillis(config.get(Option.MCM_REP_TIMEOUT_MS), count);
            default ->
                inMillis(
                        Math.min(DISCONNECT_MILLIS, request),
                        Math.max(FEWEST_DISCONNECTS, count - FEWER_THAN_REQUESTS));
        };
    }

    private static McmRetries inMillis(int first, int count) {
        return new McmRetries(TimeUnit.MILLISECONDS.toNanos(first), count);
    }

    long waitNanos(int sent) {
        return firstNanos << Math.min(sent - 1, MOST_DOUBLINGS);
    }

    /** The time from the first datagram to giving up. */
    public long spanNanos() {
        int doubled = Math.min(count, MOST_DOUBLINGS);
        return firstNanos * ((1L << doubled) - 1) + (count - doubled) * waitNanos(count);
    }
}
