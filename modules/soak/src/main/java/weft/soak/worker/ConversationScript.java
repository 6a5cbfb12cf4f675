package weft.soak.worker;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerRole;

/**
 * What both sides of a conversation do. The caller sends it as its greeting.
 *
 * @param standing whether the conversation lasts until the round ends, so that the round's fault is sure to hit it
 */
record ConversationScript(long seed, int round, WorkerRole caller, boolean standing) {
    static final int BYTES = 22;

    private static final int[] LARGEST = {16, 64, 500, 500, 5_000, 5_000, 70_000, CheckedPieces.LARGEST};
    private static final int BUFFER_BYTES = 300_000;

    /**
     * One side's part.
     *
     * @param depth how many sends, and how many receives, it keeps posted
     * @param pieces how many it sends before the last, unless the conversation is a standing one
     * @param registered whether its buffers come from the fabric
     * @param posts whether it posts operations even on a stream
     * @param aborts whether it aborts instead of sending the last piece
     */
    record Part(long seed, int largest, int depth, int pieces, boolean registered, boolean posts, boolean aborts) {}

    Part part(boolean calls) {
        var random = new SplittableRandom(seed);
        int largest = LARGEST[random.nextInt(LARGEST.length)];
        boolean aborts = random.nextInt(8) == (calls ? 0 : 1) && !standing;
        var own = new SplittableRandom(random.nextLong() + (calls ? 0 : 1));
        int depth = Math.clamp(BUFFER_BYTES / largest, 1, 1 << own.nextInt(7));
        return new Part(
                own.nextLong(), largest, depth, own.nextInt(4 * depth), own.nextBoolean(), own.nextBoolean(), aborts);
    }

    boolean isCutOnPurpose() {
        return part(true).aborts() || part(false).aborts();
    }

    byte[] encode() {
        return ByteBuffer.allocate(BYTES)
                .putLong(seed)
                .putInt(round)
                .put((byte) caller.ordinal())
                .put((byte) (standing ? 1 : 0))
                .putLong(checkOf(seed, round, caller.ordinal(), standing ? 1 : 0))
                .array();
    }

    static ConversationScript decode(byte[] greeting) {
        ByteBuffer bytes = ByteBuffer.wrap(greeting);
        long seed = bytes.getLong();
        int round = bytes.getInt();
        int caller = bytes.get();
        int standing = bytes.get();
        if (bytes.getLong() != checkOf(seed, round, caller, standing)) {
            throw new SoakViolation("wrong byte: the greeting is damaged");
        }
        return new ConversationScript(seed, round, WorkerRole.values()[caller], standing == 1);
    }

    private static long checkOf(long seed, int round, int caller, int standing) {
        return new SplittableRandom(seed ^ ((long) round << 16) ^ (caller << 8) ^ standing).nextLong();
    }
}
