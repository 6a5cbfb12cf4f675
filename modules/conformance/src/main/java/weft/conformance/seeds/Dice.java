package weft.conformance.seeds;

import java.time.Duration;
import java.util.random.RandomGenerator;

/** Random values in the distributions that workloads need. */
record Dice(RandomGenerator random) {
    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    /** From 1 to {@code most}, with every order of magnitude about as likely. */
    int scale(int most) {
        int bits = random.nextInt(Integer.SIZE - Integer.numberOfLeadingZeros(most));
        return 1 + random.nextInt(Math.max(1, most >> bits));
    }

    /** A size, which is often right beside a power of two. */
    int size(int most) {
        int size = scale(most);
        return oneIn(4) ? Math.clamp(Integer.highestOneBit(size) + random.nextLong(-1, 2), 1, most) : size;
    }

    Duration time(Duration most) {
        return Duration.ofNanos(1000L * scale((int) (most.toNanos() / 1000)));
    }
}
