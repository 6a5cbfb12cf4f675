package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;

/**
 * A datagram queue pair. It has one socket for all its peers, over which a sender offers each receiver a channel and
 * sends doorbells. Datagrams go through those channels, and are dropped when the ring is full.
 */
final class ShmDatagramPair extends Pair implements DatagramPair {
    static final int MTU = 4096;

    private static final long RETRY_NANOS = 2_000_000;

    final int queueKey;
    private final ShmSockets sockets;
    private final DatagramSocket socket;
    private final AtomicLong dropped = new AtomicLong();
    private final Map<QueuePairAddress, Outlet> outlets = new HashMap<>();

    /** The outbound channels with datagrams whose receivers have not been told yet. */
    private final List<Outlet> unflushed = new ArrayList<>();

    private int channelsOffered;
    private boolean retryScheduled;
    private volatile boolean retryDue;

    ShmDatagramPair(ShmSockets sockets, RegionTable regions, QueuePairConfig config, int queueKey)
            throws DeviceException {
        super(sockets.host, regions, config, sockets.nextAddress());
        this.sockets = sockets;
        this.queueKey = queueKey;
        socket = DatagramSocket.open(sockets, this);
    }

    /** A route. All routes to one peer share an outbound channel. */
    private final class Handle implements Route {
        final Outlet outlet;
        boolean released;

        Handle(Outlet outlet) {
            this.outlet = outlet;
        }

        @Override
        public void close() {
            poller.guard.lock();
            try {
                if (!released) {
                    released = true;
                    if (--outlet.routes == 0 && !closed) {
                        markUnflushed(outlet);
                        flush();
                    }
                }
            } finally {
                poller.guard.unlock();
            }
        }
    }

    @Override
    public Route route(QueuePairAddress peer) {
        requireOpen();
        Outlet outlet = outlets.computeIfAbsent(peer, _ -> new Outlet(sockets, socket, address(), peer));
        outlet.routes++;
        return new Handle(outlet);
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
        Work work = sends.prepare(Entry.SEND, id, offset, length, localKey, flags);
        if (!hasFailed() && !sends.hasBacklog() && check(work, source, MTU) && issue(work, source, handle.outlet)) {
            sends.addIssued(work);
        } else {
            sends.addToBacklog(work); // The request has failed or follows a failure, and is queued only to be reported.
        }
        return true;
    }

    private boolean issue(Work work, MemorySegment source, Outlet outlet) {
        try {
            if (!outlet.isOpen()) {
                outlet.open(++channelsOffered);
            }
            markUnflushed(outlet);
            if (!outlet.put(source, work.offset, work.length, queueKey)) {
                onDropped();
            }
            return true;
        } catch (BadBufferException e) {
            return work.failWith(e);
        }
    }

    private void markUnflushed(Outlet outlet) {
        if (!outlet.unflushed) {
            outlet.unflushed = true;
            unflushed.add(outlet);
        }
    }

    @Override
    public void flush() {
        for (int i = unflushed.size() - 1; i >= 0; i--) {
            Outlet outlet = unflushed.get(i);
            if (outlet.flush()) {
                outlet.unflushed = false;
                unflushed.remove(i);
                if (outlet.routes == 0) {
                    outlets.remove(outlet.peer);
                }
            }
        }
        if (!unflushed.isEmpty() && !retryScheduled) {
            retryScheduled = true;
            host.schedule(RETRY_NANOS, () -> {
                retryDue = true;
                ring();
            });
        }
    }

    @Override
    void onRung() {
        if (retryDue) {
            retryDue = false;
            retryScheduled = false;
            flush();
        }
    }

    @Override
    int poll() {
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
    boolean hasWork() {
        return hasFailed() ? hasFailuresToReport() : !sends.isEmpty();
    }

    @Override
    boolean isFirstDone() {
        return sends.isFirstIssued();
    }

    @Override
    @Nullable
    Channel channel() {
        return null;
    }

    @Override
    void stop(Status verdict) {
        // Inbound channels drop what arrives once the pair has failed.
    }

    @Override
    void onReceivesPosted() {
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
        for (Outlet outlet : outlets.values()) {
            outlet.routes = 0;
            outlet.flush();
            outlet.discard();
        }
        outlets.clear();
        unflushed.clear();
        for (Inlet inlet : socket.close()) {
            inlet.close();
        }
        poller.retire(this);
    }

    @Override
    void release() {
        // The mappings belong to the inbound and outbound channels.
    }
}
