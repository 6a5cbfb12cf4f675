package weft.cli.perf.traffic;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Random;

/**
 * The bytes that are sent, which both processes can make.
 *
 * <p>Normally every message is the same page-aligned buffer. To be verified, each starts at another
 * place in it, so that one that is stale, doubled or out of order shows.
 */
final class PerfPayload {
    private static final int PLACES = 251;

    private final MemorySegment bytes;
    private final int size;
    private final boolean verify;

    /** Fills {@code memory}, which has {@link #roomFor} the plan. */
    PerfPayload(PerfPlan plan, MemorySegment memory) {
        this.bytes = memory;
        this.size = plan.size();
        this.verify = plan.verify();
        var random = new Random(size);
        for (long at = 0; at + Long.BYTES <= memory.byteSize(); at += Long.BYTES) {
            memory.set(JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN), at, random.nextLong());
        }
    }

    static long roomFor(PerfPlan plan) {
        return (long) plan.size() + PLACES + Long.BYTES;
    }

    MemorySegment bytes() {
        return bytes;
    }

    long offset(long sequence) {
        return verify ? sequence % PLACES : 0;
    }

    /** Compares a message with what was sent, if the plan asks for that. */
    void check(long sequence, MemorySegment received, long at, int length) throws IOException {
        if (verify) {
            long from = offset(sequence);
            long mismatch = MemorySegment.mismatch(bytes, from, from + size, received, at, at + length);
            if (mismatch >= 0) {
                throw new IOException("verification failed: message " + sequence + " differs at byte " + mismatch);
            }
        }
    }
}
