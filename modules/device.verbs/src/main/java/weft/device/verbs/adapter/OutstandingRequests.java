package weft.device.verbs.adapter;

import weft.base.collections.LongFifo;

/** The callers' ids of one queue's work requests, oldest first. Each request has a sequence number, which wraps. */
final class OutstandingRequests {
    final int depth;

    private final LongFifo ids;
    private int next;

    OutstandingRequests(int depth) {
        this.depth = depth;
        ids = new LongFifo(depth);
    }

    int size() {
        return ids.size();
    }

    int room() {
        return depth - size();
    }

    int nextSequence() {
        return next;
    }

    int oldestSequence() {
        return next - size();
    }

    void add(long id) {
        ids.add(id);
        next++;
    }

    long takeOldest() {
        return ids.remove();
    }

    /** Removes a request and all before it, and returns that request's id. */
    long takeThrough(int sequence) {
        ids.skip(sequence - oldestSequence());
        return ids.remove();
    }
}
