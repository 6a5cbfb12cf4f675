package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;

/** Memory on a portal: a receive, which takes one PUT, or a window. */
final class Entry {
    int portal;
    long matchBits;
    long ignoredBits;
    MemorySegment segment = MemorySegment.NULL;
    long offset;
    long length;
    long context;
    boolean isWindow;
    boolean takesPuts;
    boolean takesGets;

    /** Whether it is on its portal's list. */
    boolean listed;
    /** How many transfers have its memory. */
    int users;

    Entry match(int newPortal, long newMatchBits, long newIgnoredBits) {
        portal = newPortal;
        matchBits = newMatchBits;
        ignoredBits = newIgnoredBits;
        return this;
    }

    Entry buffer(MemorySegment newSegment, long newOffset, long newLength) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        return this;
    }

    boolean matches(long bits, boolean put) {
        return ((bits ^ matchBits) & ~ignoredBits) == 0 && (put ? takesPuts : takesGets);
    }

    /** Where in it a peer's offset lies. */
    long start(int peerOffset) {
        return isWindow ? Math.min(Integer.toUnsignedLong(peerOffset), length) : 0;
    }
}
