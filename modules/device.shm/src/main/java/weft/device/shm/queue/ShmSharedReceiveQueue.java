package weft.device.shm.queue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import weft.base.collections.Fifo;
import weft.device.SharedReceiveQueue;

/** A shared receive queue. A pair moves a receive to its own queue when a message begins. */
public final class ShmSharedReceiveQueue implements SharedReceiveQueue {
    private final Fifo<PostedBuffer> receives = new Fifo<>(PostedBuffer::new);
    private final int depth;
    private final List<Pollable> waiting = new ArrayList<>();
    private boolean closed;

    public ShmSharedReceiveQueue(int depth) {
        this.depth = depth;
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (closed) {
            throw new IllegalStateException("the shared receive queue has been closed");
        }
        if (receives.size() == depth) {
            return false;
        }
        receives.next().set(id, buffer, offset, length, localKey);
        receives.add();
        while (!waiting.isEmpty()) {
            Pollable member = waiting.removeLast();
            member.awaitsReceive = false;
            member.activate();
        }
        return true;
    }

    boolean isEmpty() {
        return receives.size() == 0;
    }

    /** Moves one receive to a pair's own queue. Returns false if there is none. */
    boolean moveTo(ShmReceiveQueue own) {
        if (isEmpty()) {
            return false;
        }
        PostedBuffer first = receives.get(0);
        own.append(first.id, first.segment(), first.offset, first.length, first.localKey);
        take();
        return true;
    }

    /** Has a pair polled again when the next receive is posted. */
    void await(Pollable member) {
        if (!member.awaitsReceive) {
            member.awaitsReceive = true;
            waiting.add(member);
        }
    }

    @Override
    public boolean allowsOwnReceives() {
        return true;
    }

    @Override
    public long withdraw() {
        return isEmpty() ? -1 : take();
    }

    @Override
    public void close() {
        closed = true;
        while (!isEmpty()) {
            take();
        }
    }

    private long take() {
        PostedBuffer receive = receives.get(0);
        receive.dropSegment();
        receives.removeFirst();
        return receive.id;
    }
}
