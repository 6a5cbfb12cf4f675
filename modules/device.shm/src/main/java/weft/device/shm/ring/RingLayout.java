package weft.device.shm.ring;

/**
 * The layout of one direction of traffic: a ring of slots, then a bulk ring. Positions count slots and bytes since the
 * beginning, and never wrap.
 *
 * @param address the address of the first slot
 * @param counters the address at which the reader publishes its two positions
 * @param salt what is added to a position to make its stamp
 */
public record RingLayout(long address, long counters, long salt) {
    public static final int SLOTS = 128;
    public static final int BULK_BYTES = 256 * 1024;

    /** An entry that starts in the last slots runs on into this page instead of wrapping. */
    private static final int OVERHANG = 4096;

    private static final int BULK = SLOTS * RingEntry.SLOT + OVERHANG;
    private static final int LINE = 64;

    public static final int BYTES = BULK + BULK_BYTES;

    public static long slotOffset(long position) {
        return (position & (SLOTS - 1)) * RingEntry.SLOT;
    }

    static long bulkOffset(long position) {
        return BULK + (position & (BULK_BYTES - 1));
    }

    /** Returns where the next piece starts. Both ends compute this, so no offset from the peer has to be trusted. */
    static long bulkStart(long position, int piece) {
        long left = BULK_BYTES - (position & (BULK_BYTES - 1));
        return piece <= left ? position : position + left;
    }

    static long bulkEnd(long position, int piece) {
        return bulkStart(position, piece) + ((piece + LINE - 1) & -LINE);
    }
}
