package weft.provider.o2ib.handshake;

import weft.device.Host;

/** Pauses that double from a millisecond to a second. Each is cut by up to half at random, to desynchronise peers. */
public final class ReconnectBackoff {
    private static final long FIRST_NANOS = 1_000_000;
    private static final long LONGEST_NANOS = 1_000_000_000;

    private final Host host;
    private long nanos = FIRST_NANOS;

    public ReconnectBackoff(Host host) {
        this.host = host;
    }

    public long next() {
        long pause = nanos - Math.floorMod(host.randomLong(), nanos / 2);
        nanos = Math.min(2 * nanos, LONGEST_NANOS);
        return pause;
    }

    public void reset() {
        nanos = FIRST_NANOS;
    }
}
