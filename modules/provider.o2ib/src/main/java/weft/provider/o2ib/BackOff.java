package weft.provider.o2ib;

import weft.device.Host;

/** Pauses that double from a millisecond to a second, each cut by up to half so that peers fall out of step. */
final class BackOff {
    private static final long FIRST_NANOS = 1_000_000;
    private static final long LONGEST_NANOS = 1_000_000_000;

    private final Host host;
    private long nanos = FIRST_NANOS;

    BackOff(Host host) {
        this.host = host;
    }

    long next() {
        long pause = nanos - Math.floorMod(host.randomLong(), nanos / 2);
        nanos = Math.min(2 * nanos, LONGEST_NANOS);
        return pause;
    }

    void reset() {
        nanos = FIRST_NANOS;
    }
}
