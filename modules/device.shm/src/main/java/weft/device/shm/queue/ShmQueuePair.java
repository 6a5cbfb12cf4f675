package weft.device.shm.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Post;
import weft.device.QueuePair;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.ring.RingEntry;

/** What reliable and datagram pairs share: the send queue, the receive queue and the error state. */
public abstract class ShmQueuePair extends Pollable implements QueuePair {
    public static final int MAX_DEPTH = 65536;
    public static final int REPORTS_PER_POLL = 64;

    protected final Host host;
    public final RegionTable regions;
    public final WorkHandler handler;
    public final ShmSendQueue sends;
    public final ShmReceiveQueue receives;
    private final QueuePairAddress address;

    private boolean failed;

    // The causes that are still to be reported, before all other work requests are flushed.
    private @Nullable Status sendFailure;
    private @Nullable Status receiveFailure;
    private @Nullable Status pairError;
    private String pairErrorDetail = "";
    private boolean flushing;

    protected ShmQueuePair(Host host, RegionTable regions, QueuePairConfig config, QueuePairAddress address)
            throws DeviceException {
        super((ShmWorkQueue) config.queue());
        checkDepth(config.sendDepth());
        checkDepth(config.shared() == null ? config.receiveDepth() : 0);
        this.host = host;
        this.regions = regions;
        this.address = address;
        handler = config.handler();
        sends = new ShmSendQueue(config.sendDepth());
        receives = new ShmReceiveQueue(config, regions, host);
    }

    public static void checkDepth(int depth) throws DeviceException {
        if (depth < 0 || depth > MAX_DEPTH) {
            throw new DeviceException(
                    Fault.NO_RESOURCES, "cannot create a queue of " + depth + " entries: the limit is " + MAX_DEPTH);
        }
    }

    /** Whether the first entry of the send queue has succeeded. */
    public abstract boolean isFirstDone();

    /** Stops all traffic. The peer completes the first request that this side did not consume with this status. */
    public void stop(Status peerStatus) {}

    public abstract void onReceivesPosted();

    @Override
    public final QueuePairAddress address() {
        return address;
    }

    @Override
    public final int inlineLimit() {
        return RingEntry.CARRIED;
    }

    @Override
    public final boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        requireOpen();
        boolean posted = receives.post(id, buffer, offset, length, localKey);
        onReceivesPosted();
        return posted;
    }

    @Override
    public final boolean receiveEmpty(int count) {
        requireOpen();
        boolean posted = receives.postEmpty(count);
        onReceivesPosted();
        return posted;
    }

    @Override
    public final void fail() {
        enterErrorState(Status.PEER_GONE);
    }

    public final boolean hasFailed() {
        return failed;
    }

    public final void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the queue pair has been closed");
        }
    }

    /** Fails the pair. The first work request that has not succeeded completes with this status. */
    public final void failSend(Status status) {
        if (enterErrorState(Status.PEER_GONE)) {
            sendFailure = status;
        }
    }

    /** Fails the pair. The first receive completes with this status. */
    public final void failReceive(Status status) {
        if (enterErrorState(Status.REMOTE_INVALID)) {
            receiveFailure = status;
        }
    }

    /** Fails the pair because a request from the peer was invalid. */
    public final void refuse(Status status, String detail) {
        if (enterErrorState(status)) {
            pairError = status;
            pairErrorDetail = detail;
        }
    }

    /** Fails the pair because the peer is out of reach. */
    public final void lose(Status status, String detail) {
        if (!failed) {
            refuse(status, detail);
            sendFailure = status;
        }
    }

    private boolean enterErrorState(Status peerStatus) {
        if (failed || closed) {
            return false;
        }
        failed = true;
        stop(peerStatus);
        receives.stopWaiting();
        sends.releaseUnsignalled();
        activate();
        return true;
    }

    public final boolean hasFailuresToReport() {
        return failed && !closed && (pairError != null || !sends.isEmpty() || !receives.isEmpty());
    }

    /** Reports the requests that had succeeded, then the cause of the failure, then all other requests as flushed. */
    public final int reportFailures() {
        int done = 0;
        for (; done < REPORTS_PER_POLL && hasFailuresToReport(); done++) {
            if (!flushing && !sends.isEmpty() && isFirstDone()) {
                sends.succeed(handler);
            } else {
                flushing = true;
                reportFailure();
            }
        }
        return done;
    }

    private void reportFailure() {
        Status cause;
        if (sendFailure != null && !sends.isEmpty()) {
            cause = sendFailure;
            sendFailure = null;
            sends.fail(handler, cause);
        } else if (receiveFailure != null) {
            cause = receiveFailure;
            receiveFailure = null;
            handler.onReceiveFailed(receives.take(), cause);
        } else if (pairError != null) {
            cause = pairError;
            pairError = null;
            sendFailure = null;
            handler.onBroken(cause, pairErrorDetail);
        } else if (!sends.isEmpty()) {
            sends.fail(handler, Status.FLUSHED);
        } else {
            handler.onReceiveFailed(receives.take(), Status.FLUSHED);
        }
    }

    /** Returns whether a request's length and local key are valid. If not, records the failure in the request. */
    public final boolean check(ShmWorkRequest work, MemorySegment buffer, int longest) {
        if (work.length < 0 || work.length > longest) {
            work.failure = Status.LOCAL_LENGTH;
            return false;
        }
        if (!work.has(Post.INLINE) && !regions.permits(buffer, work.offset, work.length, work.localKey)) {
            work.failure = Status.LOCAL_PROTECTION;
            return false;
        }
        return true;
    }
}
