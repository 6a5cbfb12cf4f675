package weft.device.tcp.queue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import weft.device.SharedReceiveQueue;
import weft.device.tcp.memory.TcpRegionTable;

/** The receives of one queue pair, or of several. An entry is free again once its completion has been reported. */
public final class TcpReceiveQueue implements SharedReceiveQueue {
    private final TcpRegionTable regions;
    private final int depth;
    private final ArrayDeque<TcpReceive> posted = new ArrayDeque<>();
    private final ArrayDeque<TcpReceive> spare = new ArrayDeque<>();
    private final Set<TcpPair> waiting = new LinkedHashSet<>();
    private int used;
    private int available;

    public TcpReceiveQueue(TcpRegionTable regions, int depth) {
        this.regions = regions;
        this.depth = depth;
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (used >= depth) {
            return false;
        }
        posted.addLast(entry(id, buffer, offset, length, regions.allows(buffer, offset, length, localKey, true)));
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
        TcpReceive last = posted.peekLast();
        if (last != null && last.id == 0 && last.capacity == 0 && last.usable) {
            last.run += count;
        } else if (count > 0) {
            TcpReceive run = empty();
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
            waiting.forEach(TcpPair::signal);
            waiting.clear();
        }
    }

    public int available() {
        return available;
    }

    /** The size of the oldest receive. One must be {@linkplain #available available}. */
    public int nextCapacity() {
        return posted.getFirst().capacity;
    }

    /** Takes the oldest receive. One must be {@linkplain #available available}. */
    public TcpReceive take() {
        available--;
        return --posted.getFirst().run == 0 ? posted.removeFirst() : empty();
    }

    /** Frees an entry. Its fields stay readable until the next post. */
    public void recycle(TcpReceive receive) {
        receive.buffer = MemorySegment.NULL;
        spare.addLast(receive);
        used--;
    }

    /** Signals the pair when the next receive is posted. */
    public void await(TcpPair pair) {
        waiting.add(pair);
    }

    void forget(TcpPair pair) {
        waiting.remove(pair);
    }

    private TcpReceive empty() {
        return entry(0, MemorySegment.NULL, 0, 0, true);
    }

    private TcpReceive entry(long id, MemorySegment buffer, long offset, int capacity, boolean usable) {
        TcpReceive receive = spare.isEmpty() ? new TcpReceive() : spare.removeLast();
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
        TcpReceive receive = take();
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
