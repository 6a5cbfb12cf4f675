package weft.conformance.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;

/** Test data in which a lost, doubled or misplaced piece shows. */
public final class Bytes {
    private static final int PERIOD = 65521;
    private static final MemorySegment NOISE = noise();

    private Bytes() {}

    private static MemorySegment noise() {
        byte[] bytes = new byte[PERIOD];
        new SplittableRandom(PERIOD).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    /** Fills a segment with an endless sequence, from {@code position} on. */
    public static MemorySegment fill(MemorySegment target, long position) {
        for (long done = 0; done < target.byteSize(); ) {
            long at = Math.floorMod(position + done, PERIOD);
            long length = Math.min(PERIOD - at, target.byteSize() - done);
            MemorySegment.copy(NOISE, at, target, done, length);
            done += length;
        }
        return target;
    }

    /** A heap segment, {@linkplain #fill filled}. */
    public static MemorySegment of(int length, long position) {
        return fill(zeros(length), position);
    }

    public static MemorySegment zeros(int length) {
        return MemorySegment.ofArray(new byte[length]);
    }

    /** Memory whose arena has been closed. */
    public static MemorySegment freed(int length) {
        try (Arena arena = Arena.ofShared()) {
            return arena.allocate(length);
        }
    }

    /** A heap array, {@linkplain #fill filled}. */
    public static byte[] array(int length, long position) {
        return of(length, position).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Fails unless the segment holds what {@link #fill} would put there. */
    public static void check(MemorySegment actual, long position) {
        for (long done = 0; done < actual.byteSize(); ) {
            long at = Math.floorMod(position + done, PERIOD);
            long length = Math.min(PERIOD - at, actual.byteSize() - done);
            long wrong = MemorySegment.mismatch(NOISE, at, at + length, actual, done, done + length);
            if (wrong >= 0) {
                throw new AssertionError("byte " + (done + wrong) + " of " + actual.byteSize() + " is wrong");
            }
            done += length;
        }
    }

    /** Fails unless the segment is all zeros. */
    public static void checkUntouched(MemorySegment actual) {
        checkEqual(actual, zeros((int) actual.byteSize()), "first byte that was touched");
    }

    public static void checkEqual(MemorySegment actual, MemorySegment expected, String what) {
        assertThat(actual.mismatch(expected)).as(what).isEqualTo(-1);
    }
}
