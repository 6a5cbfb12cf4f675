package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import weft.device.SharedReceiveQueue;

/** A shared receive queue. A pair moves a receive to its own queue when a message begins. */
final class SharedReceives implements SharedReceiveQueue {
    private final ReceiveQueue receives;
    private final List<Source> starved = new ArrayList<>();
    private boolean closed;

    SharedReceives(int depth) {
        receives = new ReceiveQueue(depth);
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (closed) {
            throw new IllegalStateException("the shared receive queue has been closed");
        }
        if (!receives.add(id, buffer, offset, length, localKey)) {
            return false;
        }
        while (!starved.isEmpty()) {
            Source source = starved.removeLast();
            source.starved = false;
            source.activate();
        }
        return true;
    }

    boolean isEmpty() {
        return receives.isEmpty();
    }

    /** Moves one receive, if there is any. */
    boolean lendTo(ReceiveQueue own) {
        if (receives.isEmpty()) {
            return false;
        }
        Buffer first = receives.first();
        own.add(first.id, first.segment(), first.offset, first.length, first.localKey);
        receives.take();
        return true;
    }

    /** Has a source polled again when the next receive is posted. */
    void await(Source source) {
        if (!source.starved) {
            source.starved = true;
            starved.add(source);
        }
    }

    @Override
    public boolean allowsOwnReceives() {
        return true;
    }

    @Override
    public long withdraw() {
        return receives.isEmpty() ? -1 : receives.take();
    }

    @Override
    public void close() {
        closed = true;
        receives.discard();
    }
}
