package weft.device.verbs;

/** The callers' ids of one queue's operations, oldest first. Each has a sequence number, which wraps. */
final class Outstanding {
    private final long[] ids;
    private final int depth;
    private int oldest;
    private int next;

    Outstanding(int depth) {
        this.depth = depth;
        ids = new long[depth <= 1 ? 1 : Integer.highestOneBit(depth - 1) * 2];
    }

    int depth() {
        return depth;
    }

    int size() {
        return next - oldest;
    }

    int room() {
        return depth - size();
    }

    int nextSequence() {
        return next;
    }

    int oldestSequence() {
        return oldest;
    }

    void add(long id) {
        ids[next++ & (ids.length - 1)] = id;
    }

    long takeOldest() {
        return ids[oldest++ & (ids.length - 1)];
    }

    /** Takes an operation and all before it, and returns its id. */
    long takeThrough(int sequence) {
        oldest = sequence;
        return takeOldest();
    }
}
