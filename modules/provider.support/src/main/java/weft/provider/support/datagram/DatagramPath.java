package weft.provider.support.datagram;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.BufferAccess;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.provider.support.common.Counters;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/**
 * A datagram queue pair and its registered buffers. Datagrams are copied both ways: they are small, a receive begins
 * with the device's own header, and an oversized datagram must not harm the pair. Guarded by the queue's lock.
 */
final class DatagramPath implements WorkHandler {
    private static final int MOST_SENDS = 64;
    private static final int FEWEST_RECEIVES = 16;
    // Spare receives stay posted however far the program lags, because an adapter does not count what it drops.
    private static final int SPARE_RECEIVES = 16;
    private static final String DROPPED = "datagrams_dropped";

    private final ProgressQueue queue;
    private final QueueMember owner;
    private final BiConsumer<Status, String> onBroken;
    private final int mtu;
    private final int slotBytes;
    private final int sendSlots;
    private final int receiveSlots;
    private final MemoryRegion buffers;
    private final DatagramPair pair;
    private final Queue<Retired> retired = new ArrayDeque<>();
    private final Arrival[] arrivals;
    private final Queue<Arrival> waiting;
    private final int mostWaiting;
    private final AtomicLong dropped;
    private final Counters.Sample droppedByDevice;
    private long posted;
    private long confirmed;

    private record Retired(DatagramPair.Route route, long lastPost) {}

    /** A received datagram and the address of its sender. */
    static final class Arrival {
        int slot;
        long offset;
        int length;
        long gidHigh;
        long gidLow;
        int lid;
        int number;
    }

    DatagramPath(
            ProtectionDomain domain,
            Adapter adapter,
            String device,
            Counters counters,
            ProgressQueue queue,
            QueueMember owner,
            BiConsumer<Status, String> onBroken,
            int queueKey,
            int depth)
            throws DeviceException {
        Limits limits = adapter.limits();
        this.queue = queue;
        this.owner = owner;
        this.onBroken = onBroken;
        this.mtu = limits.mtu();
        this.slotBytes = DatagramPair.HEADER + mtu;
        this.sendSlots = Math.min(MOST_SENDS, limits.queueDepth());
        this.receiveSlots = Math.min(Math.max(depth, FEWEST_RECEIVES) + SPARE_RECEIVES, limits.queueDepth());
        this.mostWaiting = Math.max(receiveSlots - SPARE_RECEIVES, Math.ceilDiv(receiveSlots, 2));
        this.waiting = new ArrayDeque<>(mostWaiting);
        this.dropped = counters.named(DROPPED, device);
        this.arrivals = new Arrival[receiveSlots];
        QueuePairConfig config = new QueuePairConfig(queue.workQueue(adapter), this, sendSlots, receiveSlots, 0);
        this.buffers = domain.allocate((long) (receiveSlots + sendSlots) * slotBytes, Set.of());
        try {
            this.pair = domain.createDatagramPair(config, queueKey);
        } catch (DeviceException e) {
            buffers.close();
            throw e;
        }
        for (int slot = 0; slot < receiveSlots; slot++) {
            arrivals[slot] = new Arrival();
            postReceive(slot);
        }
        pair.flush();
        this.droppedByDevice = counters.sample(DROPPED, device, pair::dropped);
    }

    int mtu() {
        return mtu;
    }

    QueuePairAddress address() {
        return pair.address();
    }

    DatagramPair.Route route(QueuePairAddress peer) throws DeviceException {
        return pair.route(peer);
    }

    /** Closes a route once the sends posted so far have left. */
    void retire(DatagramPair.Route route) {
        retired.add(new Retired(route, posted));
        closeRetired();
    }

    /** Posts a header and a datagram, and returns the post's number, from 1; or 0 if there is no room. */
    long send(DatagramPair.Route route, MemorySegment header, Operation datagram) {
        if (posted - confirmed == sendSlots) {
            return 0;
        }
        MemorySegment memory = buffers.segment();
        long start = (receiveSlots + posted % sendSlots) * slotBytes;
        int headerBytes = (int) header.byteSize();
        MemorySegment.copy(header, 0, memory, start, headerBytes);
        BufferAccess.fromBuffer(datagram.segment, datagram.offset, memory, start + headerBytes, datagram.length);
        int length = headerBytes + datagram.length;
        return pair.send(posted + 1, memory, start, length, buffers.localKey(), route, Post.SIGNALLED) ? ++posted : 0;
    }

    boolean hasLeft(long post) {
        return post <= confirmed;
    }

    /** Takes the oldest datagram, which stays in {@link #memory} until its slot is given to {@link #postReceive}. */
    @Nullable
    Arrival poll() {
        return waiting.poll();
    }

    MemorySegment memory() {
        return buffers.segment();
    }

    void flush() {
        pair.flush();
    }

    void close() {
        droppedByDevice.end();
        pair.close();
        confirmed = posted;
        closeRetired();
        buffers.close();
    }

    void postReceive(int slot) {
        boolean taken = pair.receive(slot, buffers.segment(), (long) slot * slotBytes, slotBytes, buffers.localKey());
        assert taken : "the receive queue has an entry for each slot";
    }

    private void closeRetired() {
        while (!retired.isEmpty() && hasLeft(retired.element().lastPost())) {
            retired.remove().route().close();
        }
    }

    @Override
    public void onSent(long id) {
        confirmed = id;
        closeRetired();
        queue.schedule(owner);
    }

    @Override
    public void onDatagram(long id, int length, long gidHigh, long gidLow, int lid, int number) {
        queue.schedule(owner);
        if (waiting.size() == mostWaiting) {
            dropped.incrementAndGet();
            postReceive((int) id);
            return;
        }
        Arrival arrival = arrivals[(int) id];
        arrival.slot = (int) id;
        arrival.offset = id * slotBytes + DatagramPair.HEADER;
        arrival.length = length;
        arrival.gidHigh = gidHigh;
        arrival.gidLow = gidLow;
        arrival.lid = lid;
        arrival.number = number;
        waiting.add(arrival);
    }

    @Override
    public void onSendFailed(long id, Status status) {
        onBroken(status, "");
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        onBroken(status, "");
    }

    @Override
    public void onBroken(Status status, String detail) {
        onBroken.accept(status, detail);
    }
}
