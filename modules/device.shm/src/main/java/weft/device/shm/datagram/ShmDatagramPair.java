package weft.device.shm.datagram;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import weft.device.BadBufferException;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.queue.ShmQueuePair;
import weft.device.shm.queue.ShmWorkRequest;
import weft.device.shm.ring.RingEntry;

/**
 * A datagram queue pair. It has one socket for all its peers, over which a sender offers each receiver a channel and
 * sends doorbells. Datagrams go through those channels, and are dropped when the ring is full.
 */
public final class ShmDatagramPair extends ShmQueuePair implements DatagramPair {
    public static final int MTU = 4096;

    private static final long RETRY_NANOS = 2_000_000;

    final int queueKey;
    private final ShmSockets sockets;
    private final ShmDatagramSocket socket;
    private final AtomicLong dropped = new AtomicLong();
    private final Map<QueuePairAddress, OutboundChannel> channels = new HashMap<>();

    /** The outbound channels with datagrams whose receivers have not been told yet. */
    private final List<OutboundChannel> unflushed = new ArrayList<>();

    private int channelsOffered;
    private boolean retryScheduled;
    private volatile boolean retryDue;

    public ShmDatagramPair(ShmSockets sockets, RegionTable regions, QueuePairConfig config, int queueKey)
            throws DeviceException {
        super(sockets.host, regions, config, sockets.nextAddress());
        this.sockets = sockets;
        this.queueKey = queueKey;
        socket = ShmDatagramSocket.open(sockets, this);
    }

    /** A route. All routes to one peer share an outbound channel. */
    private final class Handle implements Route {
        final OutboundChannel outbound;
        boolean released;

        Handle(OutboundChannel outbound) {
            this.outbound = outbound;
        }

        @Override
        public void close() {
            workQueue.lock.lock();
            try {
                if (!released) {
                    released = true;
                    if (--outbound.routes == 0 && !closed) {
                        markUnflushed(outbound);
                        flush();
                    }
                }
            } finally {
                workQueue.lock.unlock();
            }
        }
    }

    @Override
    public Route route(QueuePairAddress peer) {
        requireOpen();
        OutboundChannel outbound =
                channels.computeIfAbsent(peer, _ -> new OutboundChannel(sockets, socket, address(), peer));
        outbound.routes++;
        return new Handle(outbound);
    }

    @Override
    public boolean send(long id, MemorySegment source, long offset, int length, int localKey, Route route, int flags) {
        requireOpen();
        Handle handle = (Handle) route;
        if (handle.released) {
            throw new IllegalStateException("the route has been closed");
        }
        if (sends.isFull()) {
            return false;
        }
        activate();
        ShmWorkRequest work = sends.prepare(RingEntry.SEND, id, offset, length, localKey, flags);
        if (!hasFailed() && !sends.hasBacklog() && check(work, source, MTU) && issue(work, source, handle.outbound)) {
            sends.addIssued(work);
        } else {
            sends.addToBacklog(work); // The request has failed or follows a failure, and is queued only to be reported.
        }
        return true;
    }

    private boolean issue(ShmWorkRequest work, MemorySegment source, OutboundChannel outbound) {
        try {
            if (!outbound.isOpen()) {
                outbound.open(++channelsOffered);
            }
            markUnflushed(outbound);
            if (!outbound.put(source, work.offset, work.length, queueKey)) {
                onDropped();
            }
            return true;
        } catch (BadBufferException e) {
            return work.failWith(e);
        }
    }

    private void markUnflushed(OutboundChannel outbound) {
        if (!outbound.unflushed) {
            outbound.unflushed = true;
            unflushed.add(outbound);
        }
    }

    @Override
    public void flush() {
        for (int i = unflushed.size() - 1; i >= 0; i--) {
            OutboundChannel outbound = unflushed.get(i);
            if (outbound.flush()) {
                outbound.unflushed = false;
                unflushed.remove(i);
                if (outbound.routes == 0) {
                    channels.remove(outbound.peer);
                }
            }
        }
        if (!unflushed.isEmpty() && !retryScheduled) {
            retryScheduled = true;
            host.schedule(RETRY_NANOS, () -> {
                retryDue = true;
                requestPoll();
            });
        }
    }

    @Override
    public void onPollRequested() {
        if (retryDue) {
            retryDue = false;
            retryScheduled = false;
            flush();
        }
    }

    @Override
    public int poll() {
        int done = 0;
        for (; done < REPORTS_PER_POLL && !hasFailed() && !sends.isEmpty(); done++) {
            Status failure = sends.first().failure;
            if (failure == null) {
                sends.succeed(handler);
            } else {
                failSend(failure);
            }
        }
        return done + reportFailures();
    }

    @Override
    public boolean hasWork() {
        return hasFailed() ? hasFailuresToReport() : !sends.isEmpty();
    }

    @Override
    public boolean isFirstDone() {
        return sends.isFirstIssued();
    }

    @Override
    public void onReceivesPosted() {
        if (hasFailed()) {
            activate();
        }
    }

    void onDropped() {
        dropped.incrementAndGet();
    }

    @Override
    public long dropped() {
        return dropped.get() + socket.droppedBySenders();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        fail();
        closed = true;
        sends.discard();
        receives.discard();
        for (OutboundChannel outbound : channels.values()) {
            outbound.routes = 0;
            outbound.flush();
            outbound.discard();
        }
        channels.clear();
        unflushed.clear();
        socket.close().forEach(InboundChannel::close);
        workQueue.retire(this);
    }
}
