package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;

/**
 * A reliable queue pair. It takes posts, and reports in order what its {@link Requester} and {@link Responder} have
 * done.
 */
final class ShmReliablePair extends Pair implements ReliablePair {
    final Setup setup;

    /** Null until the channel exists. */
    private @Nullable Session session;

    /** Whether traffic flows: the handshake is over, and this side has neither failed nor closed. */
    private boolean ready;

    /** The connection's requester while traffic flows, and otherwise null. */
    private @Nullable Requester requester;

    private boolean receivesUnshown;

    /** Why the socket ended, once the device's thread has reported it. */
    private @Nullable DeviceException disconnection;

    ShmReliablePair(
            ShmSockets sockets,
            RegionTable regions,
            QueuePairConfig config,
            QueuePairAddress address,
            @Nullable Switchboard switchboard)
            throws DeviceException {
        super(sockets.host, regions, config, address);
        setup = new Setup(this, sockets, switchboard);
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        requireOpen();
        setup.connect(peer, options);
    }

    @Override
    public boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        return receives.leaveShared() && receive(id, buffer, offset, length, localKey);
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        requireOpen();
        return setup.allocateForPeer(size, access);
    }

    @Override
    public boolean send(
            long id, MemorySegment source, long offset, int length, int localKey, int flags, int immediate) {
        Requester express = expressFor(source, offset, length, localKey, flags);
        try {
            if (express != null && express.sendAtOnce(source, offset, length, flags, immediate)) {
                sends.addDone(id, flags);
                return true;
            }
        } catch (BadBufferException _) {
            // Fall through: the slow path hits the same exception and reports it.
        }
        Work work = sends.prepare(Entry.SEND, id, offset, length, localKey, flags);
        work.immediate = immediate;
        return post(work, source, 0, 0);
    }

    @Override
    public boolean write(
            long id,
            MemorySegment source,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate) {
        Requester express = (flags & Post.IMMEDIATE) == 0 ? null : expressFor(source, offset, length, localKey, flags);
        try {
            if (express != null && express.writeAtOnce(source, offset, length, remoteAddress, remoteKey, immediate)) {
                sends.addDone(id, flags);
                return true;
            }
        } catch (BadBufferException _) {
            // Fall through, as a send does.
        }
        Work work = sends.prepare(Entry.WRITE, id, offset, length, localKey, flags);
        work.immediate = immediate;
        return post(work, source, remoteAddress, remoteKey);
    }

    @Override
    public boolean read(
            long id,
            MemorySegment target,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags) {
        Work work = sends.prepare(Entry.READ, id, offset, length, localKey, flags & Post.SIGNALLED);
        return post(work, target, remoteAddress, remoteKey);
    }

    @Override
    public boolean writeNow(MemorySegment source, long offset, int length, long remoteAddress, int remoteKey) {
        return accessNow(Span.WRITE, source, offset, length, remoteAddress, remoteKey);
    }

    @Override
    public boolean readNow(MemorySegment target, long offset, int length, long remoteAddress, int remoteKey) {
        return accessNow(Span.READ, target, offset, length, remoteAddress, remoteKey);
    }

    private boolean accessNow(int right, MemorySegment buffer, long offset, int length, long address, int key) {
        return requester != null
                && disconnection == null
                && sends.isClear()
                && regions.permits(buffer, offset, length, MemoryRegion.NO_KEY)
                && requester.accessNow(right, buffer, offset, length, address, key);
    }

    @Override
    public boolean fetchAdd(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long addend,
            int flags) {
        Work work = sends.prepare(Entry.FETCH_ADD, id, offset, Long.BYTES, localKey, flags & Post.SIGNALLED);
        work.operand = addend;
        return post(work, result, remoteAddress, remoteKey);
    }

    @Override
    public boolean compareAndSwap(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long expected,
            long replacement,
            int flags) {
        Work work = sends.prepare(Entry.COMPARE_SWAP, id, offset, Long.BYTES, localKey, flags & Post.SIGNALLED);
        work.operand = expected;
        work.replacement = replacement;
        return post(work, result, remoteAddress, remoteKey);
    }

    /**
     * Returns the requester if a post may take the fast path: it is small and valid, and no request is queued ahead.
     */
    private @Nullable Requester expressFor(MemorySegment source, long offset, int length, int localKey, int flags) {
        boolean clear = length >= 0 && length <= Entry.CARRIED && !isParked() && sends.isClear();
        return clear && ((flags & Post.INLINE) != 0 || regions.permits(source, offset, length, localKey))
                ? requester
                : null;
    }

    private boolean post(Work work, MemorySegment buffer, long address, int key) {
        if (!ready) {
            requireOpen();
            onRung();
            setup.requireConnecting();
        }
        if (sends.isFull()) {
            return false;
        }
        activate();
        work.address = address;
        work.key = key;
        Session current = session;
        if (!ready || current == null || sends.hasBacklog() || hasPeerEnded(current) || !current.issue(work, buffer)) {
            return defer(work, buffer);
        }
        if (work.fetches() && work.progress > 0) {
            work.hold(buffer);
        }
        sends.addIssued(work);
        return true;
    }

    private boolean defer(Work work, MemorySegment buffer) {
        if (!work.has(Post.INLINE)) {
            work.hold(buffer);
        } else if (work.length >= 0 && work.length <= Entry.CARRIED) {
            work.holdCopyOf(buffer);
        } else {
            work.failure = null;
            return false;
        }
        sends.addToBacklog(work);
        if (!ready && !hasFailed()) {
            setup.startDeadline();
        }
        return true;
    }

    @Override
    public void flush() {
        if (receivesUnshown && session != null) {
            // Once a batch, because a sender that is short of receives polls this word, and each store would miss.
            receivesUnshown = false;
            receives.showOn(session.channel);
        }
        if (requester == null) {
            return;
        }
        requester.renewBudget();
        if (requester.takeUnflushed()) {
            // Publish our read position after the payload, because the store misses the cache, and before the wake-up.
            showProgress();
            wakePeer(Channel.RING_SOCKET | Channel.WAKE_FUTEX);
        }
    }

    @Override
    int poll() {
        Session current = session;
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

    private int advance(Session current) {
        // Load the peer's state first, so that the steps below see everything that the peer did before it ended.
        boolean peerEnded = hasPeerEnded(current);
        int done = current.requests.watchForEntry() ? current.responder.poll() : 0;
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
    void beforeRest() {
        showProgress();
    }

    private void showProgress() {
        if (session != null) {
            session.requests.show();
        }
    }

    @Override
    boolean isFirstDone() {
        return session != null && session.isFirstDone();
    }

    private boolean hasPeerEnded(Session current) {
        return disconnection != null || current.channel.peerHasEnded();
    }

    private void onPeerEnded(Session current) {
        if (disconnection != null && !current.channel.peerHasEnded()) {
            onDisconnected(disconnection);
            return;
        }
        Status verdict = current.channel.peerEnding();
        if (verdict == Status.PROTOCOL) {
            lose(verdict, "the peer's side of the shared memory is corrupt");
        } else if (verdict == Status.PEER_GONE || sends.isEmpty()) {
            lose(Status.PEER_GONE, "the peer's queue pair has been closed or has failed");
        } else {
            failSend(verdict);
        }
    }

    private void onDisconnected(DeviceException cause) {
        lose(cause.fault() == Fault.PROTOCOL ? Status.PROTOCOL : Status.PEER_GONE, String.valueOf(cause.getMessage()));
    }

    @Override
    boolean hasWork() {
        Session current = session;
        if (!ready || current == null) {
            return hasFailuresToReport();
        }
        return current.responder.hasWork() || hasPeerEnded(current) || (!sends.isEmpty() && current.canAdvanceSends());
    }

    @Override
    boolean isWaiting() {
        return !sends.isEmpty() || (session != null && session.responder.isWaiting());
    }

    @Override
    @Nullable
    Channel channel() {
        return ready && session != null ? session.channel : null;
    }

    @Override
    void onRung() {
        if (hasFailed()) {
            return;
        }
        disconnection = setup.advance();
        if (session != null) {
            session.updateWindows();
            if (!ready && session.link.isEstablished()) {
                start();
            }
        }
        if (disconnection != null && !ready) {
            onDisconnected(disconnection);
        }
    }

    /** Takes over the connection. No traffic flows until {@link #start}. */
    void attach(Session attached) {
        session = attached;
        receives.showOn(attached.channel);
        if (hasFailed()) {
            attached.channel.end(Status.PEER_GONE);
        }
    }

    private void start() {
        ready = true;
        requester = Objects.requireNonNull(session).requester;
        setup.cancelDeadline();
        activate();
        if (poller.isAsleep() && !poller.armSource(this)) {
            host.execute(this::ring); // Deferred, because this thread holds the work queue's lock.
        }
    }

    boolean isReady() {
        return ready;
    }

    void wakePeer(int mask) {
        Session current = Objects.requireNonNull(session);
        if (current.channel.wakePeer(mask)) {
            current.link.ringPeer();
        }
    }

    @Override
    void onReceivesPosted() {
        receivesUnshown = true;
        activate();
    }

    @Override
    void stop(Status verdict) {
        ready = false;
        requester = null;
        setup.stop();
        if (session != null) {
            session.requests.show();
            session.channel.end(verdict);
            wakePeer(Channel.RING_SOCKET | Channel.WAKE_FUTEX);
        }
    }

    @Override
    public void close() {
        if (!closed) {
            fail();
            closed = true;
            setup.close();
            poller.retire(this);
        }
    }

    @Override
    void release() {
        sends.discard();
        receives.discard();
        if (session != null) {
            session.release();
            session = null;
        }
    }
}
