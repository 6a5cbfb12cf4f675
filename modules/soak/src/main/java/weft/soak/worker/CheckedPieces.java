package weft.soak.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import weft.soak.control.SoakViolation;

/**
 * One direction of a conversation, as its sender makes it and its receiver expects it. Each piece is a seeded cut from a
 * table of noise, with a first byte that says whether it is the last. So a receiver can tell a whole stream from a cut
 * one without knowing its length.
 */
final class CheckedPieces {
    static final int LARGEST = 600_000;

    private static final byte MORE = 0x4d;
    private static final byte LAST = (byte) 0xb2;
    private static final int STARTS = 1 << 20;
    private static final MemorySegment NOISE = noise();

    private final SplittableRandom random;
    private final int largest;
    private int start;
    private int length;
    private int checked;
    private boolean last;
    private long count;
    private long bytes;

    CheckedPieces(long seed, int largest) {
        this.random = new SplittableRandom(seed);
        this.largest = largest;
    }

    private static MemorySegment noise() {
        var noise = new byte[STARTS + LARGEST];
        new SplittableRandom(0).nextBytes(noise);
        return MemorySegment.ofArray(noise);
    }

    /** Writes the next piece, and returns its length. */
    int make(MemorySegment target, long offset, boolean isLast) {
        advance(isLast);
        MemorySegment.copy(NOISE, start, target, offset, length);
        target.set(JAVA_BYTE, offset, isLast ? LAST : MORE);
        checked = length;
        return length;
    }

    /** Checks a message, which must be exactly the next piece. */
    void checkMessage(MemorySegment source, long offset, int size) {
        long before = count;
        checkBytes(source, offset, size);
        if (count != before + 1 || checked != length) {
            throw new SoakViolation("wrong length: a message of " + size + " B is not piece " + before);
        }
    }

    /** Checks the next bytes of a stream. */
    void checkBytes(MemorySegment source, long offset, int size) {
        for (long at = offset, end = offset + size; at < end; ) {
            if (checked == length) {
                checkMark(source.get(JAVA_BYTE, at++));
            }
            int run = (int) Math.min(length - checked, end - at);
            long wrong = MemorySegment.mismatch(source, at, at + run, NOISE, start + checked, start + checked + run);
            if (wrong >= 0) {
                throw wrongByte(bytes + wrong);
            }
            at += run;
            checked += run;
            bytes += run;
        }
    }

    /** Checks that a clean end came at the right place. */
    void checkEnd() {
        if (!isWhole()) {
            throw new SoakViolation("clean end of a cut stream: after " + bytes + " B, with no last piece");
        }
    }

    boolean isWhole() {
        return last && checked == length;
    }

    long count() {
        return count;
    }

    /** How many bytes have been checked. */
    long bytes() {
        return bytes;
    }

    private void checkMark(byte mark) {
        if (last) {
            throw new SoakViolation("doubled byte: more arrived after the last of " + bytes + " B");
        }
        if (mark != MORE && mark != LAST) {
            throw wrongByte(bytes);
        }
        advance(mark == LAST);
        checked = 1;
        bytes++;
    }

    private void advance(boolean isLast) {
        last = isLast;
        start = random.nextInt(STARTS);
        length = 1 + random.nextInt(Math.max(1, largest >> (2 * random.nextInt(3))));
        count++;
    }

    private static SoakViolation wrongByte(long position) {
        return new SoakViolation("wrong, lost or doubled byte: at " + position);
    }
}
