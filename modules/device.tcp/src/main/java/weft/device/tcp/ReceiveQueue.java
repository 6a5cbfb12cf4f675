package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import weft.device.SharedReceiveQueue;

/** The receives of one queue pair, or of several. An entry is free again once its completion has been reported. */
final class ReceiveQueue implements SharedReceiveQueue {
    private final Domain domain;
    private final int depth;
    private final ArrayDeque<Receive> posted = new ArrayDeque<>();
    private final ArrayDeque<Receive> spare = new ArrayDeque<>();
    private final Set<Pair> waiting = new LinkedHashSet<>();
    private int used;
    private int available;

    ReceiveQueue(Domain domain, int depth) {
        this.domain = domain;
        this.depth = depth;
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (used >= depth) {
            return false;
        }
        posted.addLast(entry(id, buffer, offset, length, domain.allows(buffer, offset, length, localKey, true)));
        onPosted(1);
        return true;
    }

    boolean receiveEmpty(int count) {
        if (count < 0) {
            throw new IllegalArgumentException("cannot post " + count + " receives");
        }
        if (count > depth - used) {
            return false;
        }
        Receive last = posted.peekLast();
        if (last != null && last.id == 0 && last.capacity == 0 && last.usable) {
            last.run += count;
        } else if (count > 0) {
            Receive run = empty();
            run.run = count;
            posted.addLast(run);
        }
        onPosted(count);
        return true;
    }

    private void onPosted(int count) {
        used += count;
        available += count;
        if (!waiting.isEmpty()) {
            waiting.forEach(Pair::signal);
            waiting.clear();
        }
    }

    int available() {
        return available;
    }

    /** Takes the oldest receive. One must be {@linkplain #available available}. */
    Receive take() {
        available--;
        return --posted.getFirst().run == 0 ? posted.removeFirst() : empty();
    }

    /** Frees an entry. Its fields stay readable until the next post. */
    void recycle(Receive receive) {
        receive.buffer = MemorySegment.NULL;
        spare.addLast(receive);
        used--;
    }

    /** Has the pair polled again after the next post. */
    void await(Pair pair) {
        waiting.add(pair);
    }

    void forget(Pair pair) {
        waiting.remove(pair);
    }

    private Receive empty() {
        return entry(0, MemorySegment.NULL, 0, 0, true);
    }

    private Receive entry(long id, MemorySegment buffer, long offset, int capacity, boolean usable) {
        Receive receive = spare.isEmpty() ? new Receive() : spare.removeLast();
        receive.id = id;
        receive.buffer = buffer;
        receive.offset = offset;
        receive.capacity = capacity;
        receive.usable = usable;
        receive.run = 1;
        receive.length = 0;
        return receive;
    }

    @Override
    public boolean allowsOwnReceives() {
        return true;
    }

    @Override
    public long withdraw() {
        if (available == 0) {
            return -1;
        }
        Receive receive = take();
        recycle(receive);
        return receive.id;
    }

    @Override
    public void close() {
        posted.clear();
        used -= available;
        available = 0;
    }
}
