package weft.device;

/** Flags for the posts of a {@link ReliablePair} or {@link DatagramPair}. */
public final class Post {
    /**
     * Report success. An unsignalled operation keeps its entry in the send queue until a later signalled one has been
     * reported.
     */
    public static final int SIGNALLED = 1;

    /**
     * Read the source of a send or write before the post returns; it may be any memory that this thread can read. This
     * always works up to {@link QueuePair#inlineLimit}. Beyond that the device does it if it can right now, and
     * otherwise declines the post. If the source cannot be read, the post throws {@link BadBufferException} and has had
     * no effect on the queue pair.
     */
    public static final int INLINE = 2;

    /** Carry the immediate value, big-endian on the wire. With it a write uses up a receive at the peer. */
    public static final int IMMEDIATE = 4;

    private Post() {}
}
