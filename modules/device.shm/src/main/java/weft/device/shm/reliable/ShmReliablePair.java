package weft.device.shm.reliable;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.FrameRing;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.WorkRequestPair;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.queue.ShmQueuePair;
import weft.device.shm.queue.ShmWorkRequest;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.ShmChannel;

/**
 * A reliable queue pair. It takes posts, and reports in order what its {@link ShmRequester} and {@link ShmResponder}
 * have done.
 */
public final class ShmReliablePair extends ShmQueuePair implements WorkRequestPair {
    public final ShmHandshake handshake;

    /** Null until the channel exists. */
    private @Nullable ShmConnection connection;

    /** Whether traffic flows: the handshake is over, and this side has neither failed nor closed. */
    private boolean ready;

    /** The connection's requester while traffic flows, and otherwise null. */
    private @Nullable ShmRequester requester;

    private @Nullable ShmFrameRing frames;
    private boolean offersFrames;
    private boolean receivesUnpublished;

    /** Why the socket ended, once the device's thread has reported it. */
    private @Nullable DeviceException disconnection;

    public ShmReliablePair(
            ShmSockets sockets,
            RegionTable regions,
            QueuePairConfig config,
            QueuePairAddress address,
            @Nullable CallRouter router)
            throws DeviceException {
        super(sockets.host, regions, config, address);
        handshake = new ShmHandshake(this, sockets, router);
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        requireOpen();
        handshake.connect(peer, options);
    }

    @Override
    public boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        return receives.leaveShared() && receive(id, buffer, offset, length, localKey);
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        requireOpen();
        return handshake.allocateForPeer(size, access);
    }

    @Override
    public boolean offerFrames() {
        offersFrames = true;
        return true;
    }

    @Override
    public @Nullable FrameRing openFrames() {
        if (frames == null && offersFrames && connection != null && connection.channel.peerOffersFrames()) {
            frames = new ShmFrameRing(this, connection, host);
            activate();
        }
        return frames;
    }

    /** Whether traffic flows, and no work request is waiting to take effect. */
    boolean isIdle() {
        return ready && disconnection == null && sends.isClear();
    }

    @Override
    public boolean post(
            Kind kind,
            long id,
            MemorySegment buffer,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate,
            long operand,
            long replacement) {
        int code = switch (kind) {
            case SEND -> RingEntry.SEND;
            case WRITE -> RingEntry.WRITE;
            case READ -> RingEntry.READ;
            case FETCH_ADD -> RingEntry.FETCH_ADD;
            case COMPARE_AND_SWAP -> RingEntry.COMPARE_SWAP;
        };
        ShmWorkRequest work =
                sends.prepare(code, id, offset, length, localKey, kind.fetches() ? flags & Post.SIGNALLED : flags);
        if (!ready) {
            requireOpen();
            onPollRequested();
            handshake.requireConnecting();
        }
        if (sends.isFull()) {
            return false;
        }
        activate();
        work.address = remoteAddress;
        work.key = remoteKey;
        work.immediate = immediate;
        work.operand = operand;
        work.replacement = replacement;
        ShmConnection current = connection;
        if (!ready || current == null || sends.hasBacklog() || hasPeerEnded(current) || !current.issue(work, buffer)) {
            return defer(work, buffer);
        }
        if (work.fetches() && work.progress > 0) {
            work.hold(buffer);
        }
        sends.addIssued(work);
        return true;
    }

    private boolean defer(ShmWorkRequest work, MemorySegment buffer) {
        if (!work.has(Post.INLINE)) {
            work.hold(buffer);
        } else if (work.length >= 0 && work.length <= RingEntry.CARRIED) {
            work.holdCopyOf(buffer);
        } else {
            work.failure = null;
            return false;
        }
        sends.addToBacklog(work);
        if (!ready && !hasFailed()) {
            handshake.startDeadline();
        }
        return true;
    }

    @Override
    public void flush() {
        if (receivesUnpublished && connection != null) {
            // Once a batch, because a sender that is short of receives polls this word, and each store would miss.
            receivesUnpublished = false;
            receives.publishOn(connection.channel);
        }
        if (requester == null) {
            return;
        }
        requester.renewBudget();
        if (requester.takeUnflushed()) {
            // Publish our read position after the payload, because the store misses the cache, and before the wake-up.
            publishReadPosition();
            wakePeer(ShmChannel.WAKE_SOCKET | ShmChannel.WAKE_FUTEX);
        }
    }

    @Override
    public int poll() {
        ShmConnection current = connection;
        if (!ready || current == null) {
            return reportFailures();
        }
        try {
            return advance(current);
        } catch (RuntimeException bug) {
            // Fail the pair. Otherwise every poll of the work queue, which other pairs share, would throw again.
            lose(Status.DEVICE_FAILED, "an internal error occurred (" + bug + "); please report it");
            throw bug;
        }
    }

    private int advance(ShmConnection current) {
        // Load the peer's state first, so that the steps below see everything that the peer did before it ended.
        boolean peerEnded = hasPeerEnded(current);
        int done = frames == null ? 0 : frames.poll();
        if (ready && current.requests.watchForEntry()) {
            done += current.responder.poll();
        }
        if (!sends.isEmpty() && ready) {
            done += current.advanceSends(peerEnded);
        }
        if (peerEnded && done == 0) {
            onPeerEnded(current);
            return 1 + reportFailures();
        }
        return done;
    }

    @Override
    public void beforeWait() {
        if (frames != null) {
            frames.beforeWait();
        }
    }

    @Override
    public void publishReadPosition() {
        if (frames != null && ready) {
            frames.publishReadPosition();
        }
        if (connection != null) {
            connection.requests.publishPosition();
        }
    }

    @Override
    public boolean isFirstDone() {
        return connection != null && connection.isFirstDone();
    }

    private boolean hasPeerEnded(ShmConnection current) {
        return disconnection != null || current.channel.peerHasEnded();
    }

    private void onPeerEnded(ShmConnection current) {
        if (disconnection != null && !current.channel.peerHasEnded()) {
            onDisconnected(disconnection);
            return;
        }
        Status status = current.channel.peerEnding();
        if (status == Status.PROTOCOL) {
            lose(status, "the peer's side of the shared memory is corrupt");
        } else if (status == Status.PEER_GONE || sends.isEmpty()) {
            lose(Status.PEER_GONE, "the peer's queue pair has been closed or has failed");
        } else {
            failSend(status);
        }
    }

    private void onDisconnected(DeviceException cause) {
        lose(cause.fault() == Fault.PROTOCOL ? Status.PROTOCOL : Status.PEER_GONE, String.valueOf(cause.getMessage()));
    }

    @Override
    public boolean hasWork() {
        ShmConnection current = connection;
        if (!ready || current == null) {
            return hasFailuresToReport();
        }
        return (frames != null && frames.hasWork())
                || current.responder.hasWork()
                || hasPeerEnded(current)
                || (!sends.isEmpty() && current.canAdvanceSends());
    }

    @Override
    public boolean isWaiting() {
        return !sends.isEmpty()
                || (frames != null && frames.isWaiting())
                || (connection != null && connection.responder.isWaiting());
    }

    @Override
    public @Nullable ShmChannel channel() {
        return ready && connection != null ? connection.channel : null;
    }

    @Override
    public void onPollRequested() {
        if (hasFailed()) {
            return;
        }
        disconnection = handshake.advance();
        if (frames != null) {
            frames.onPollRequested();
        }
        if (connection != null) {
            connection.updateMappings();
            if (!ready && connection.link.isEstablished()) {
                start();
            }
        }
        if (disconnection != null && !ready) {
            onDisconnected(disconnection);
        }
    }

    /** Takes over the connection. No traffic flows until {@link #start}. */
    void attach(ShmConnection attached) {
        connection = attached;
        if (offersFrames) {
            attached.channel.offerFrames();
        }
        receives.publishOn(attached.channel);
        if (hasFailed()) {
            attached.channel.end(Status.PEER_GONE);
        }
    }

    private void start() {
        ready = true;
        requester = Objects.requireNonNull(connection).requester;
        handshake.cancelDeadline();
        activate();
        if (workQueue.isAsleep() && !workQueue.armMember(this)) {
            host.execute(this::requestPoll); // Deferred, because this thread holds the work queue's lock.
        }
    }

    boolean isReady() {
        return ready;
    }

    void wakePeer(int mask) {
        Objects.requireNonNull(connection).wakePeer(mask);
    }

    @Override
    public void onReceivesPosted() {
        receivesUnpublished = true;
        activate();
    }

    @Override
    public void stop(Status status) {
        ready = false;
        requester = null;
        handshake.stop();
        if (frames != null) {
            frames.stop();
        }
        if (connection != null) {
            connection.requests.publishPosition();
            connection.channel.end(status);
            wakePeer(ShmChannel.WAKE_SOCKET | ShmChannel.WAKE_FUTEX);
        }
    }

    @Override
    public void close() {
        if (!closed) {
            fail();
            closed = true;
            handshake.close();
            workQueue.retire(this);
        }
    }

    @Override
    public void release() {
        sends.discard();
        receives.discard();
        if (connection != null) {
            connection.release();
            connection = null;
        }
    }
}
