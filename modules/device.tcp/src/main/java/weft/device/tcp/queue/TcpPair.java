package weft.device.tcp.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Limits;
import weft.device.QueuePair;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.TcpPairError;

/** What both kinds of queue pair share: their queues, the error state, and their registration with a work queue. */
public abstract class TcpPair implements QueuePair {
    public static final Limits LIMITS = new Limits(
            1 << 16,
            1024,
            1 << 30,
            4096,
            Iwarp.READ_WINDOW,
            MpaFrame.MAX_PRIVATE_DATA,
            MpaFrame.MAX_PRIVATE_DATA,
            true,
            true,
            true);

    protected final TcpRegionTable regions;
    private final TcpWorkQueue queue;
    protected final WorkHandler handler;
    protected final TcpSendQueue sends;
    protected final QueueRegistration registration;

    private final int inlineLimit;
    private TcpReceiveQueue receives;
    private boolean sharesReceives;
    private boolean failed;
    private boolean closed;
    private @Nullable TcpPairError unreported;

    @SuppressWarnings("this-escape") // The registration only stores the reference.
    protected TcpPair(TcpRegionTable regions, QueuePairConfig config) throws DeviceException {
        if (!(config.queue() instanceof TcpWorkQueue workQueue)
                || (config.shared() != null && !(config.shared() instanceof TcpReceiveQueue))) {
            throw new IllegalArgumentException("cannot create a queue pair on a queue of another device");
        }
        this.regions = regions;
        queue = workQueue;
        handler = config.handler();
        sends = new TcpSendQueue(checkDepth(config.sendDepth()));
        sharesReceives = config.shared() != null;
        receives = config.shared() instanceof TcpReceiveQueue shared
                ? shared
                : new TcpReceiveQueue(regions, checkDepth(config.receiveDepth()));
        inlineLimit = Math.clamp(config.inline(), 64, LIMITS.inline());
        registration = new QueueRegistration(queue, this);
    }

    public static int checkDepth(int depth) throws DeviceException {
        if (depth < 0 || depth > LIMITS.queueDepth()) {
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "cannot create a queue of " + depth + " entries: the limit is " + LIMITS.queueDepth());
        }
        return depth;
    }

    /** Runs a task of a device thread under the lock of the pair's work queue. */
    public final void locked(Runnable task) {
        queue.locked(task);
    }

    /** Does the work that is due and reports it. Returns 0 if there was none. */
    protected abstract int progress();

    /** Releases the socket when the pair enters the error state. */
    protected abstract void disconnect(@Nullable TcpPairError cause);

    @Override
    public final int inlineLimit() {
        return inlineLimit;
    }

    @Override
    public final boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        checkOwnReceives();
        return receives.receive(id, buffer, offset, length, localKey);
    }

    @Override
    public final boolean receiveEmpty(int count) {
        checkOwnReceives();
        return receives.receiveEmpty(count);
    }

    protected final TcpReceiveQueue receives() {
        return receives;
    }

    protected final void leaveSharedQueue() {
        if (sharesReceives) {
            sharesReceives = false;
            receives.forget(this);
            receives = new TcpReceiveQueue(regions, 1);
            receives.await(this);
        }
    }

    private void checkOwnReceives() {
        if (sharesReceives) {
            throw new IllegalStateException("this queue pair takes its receives from a shared queue; post them there");
        }
        beforePost();
    }

    protected final void beforePost() {
        if (closed) {
            throw new IllegalStateException("the queue pair has been closed");
        }
        if (failed) {
            registration.markDue();
        }
    }

    @Override
    public final void fail() {
        enterError(null);
    }

    /** Enters the error state. A null cause means that the owner asked for the failure. */
    public final void enterError(@Nullable TcpPairError cause) {
        if (!failed) {
            failed = true;
            unreported = cause;
            receives.forget(this);
            registration.leave();
            disconnect(cause);
            signal();
        }
    }

    protected final boolean failed() {
        return failed;
    }

    /** Marks the pair for the next poll, and wakes the queue's owner if it is asleep. */
    protected final void signal() {
        if (!closed) {
            registration.markDue();
            queue.wake();
        }
    }

    @Override
    public void close() {
        closed = true;
        enterError(null);
        sends.discard();
        if (!sharesReceives) {
            receives.close();
        }
    }

    protected final int reportSuccesses() {
        int count = 0;
        for (int limit = sends.unreported(); count < limit && sends.hasSuccesses() && !closed; count++) {
            sends.reportSuccess(handler);
        }
        return count;
    }

    /**
     * Flushes the queues of a failed pair, once every success has been reported. Work requests that a handler posts
     * meanwhile wait for the next poll.
     */
    protected final int reportFailures() {
        int count = 0;
        TcpPairError cause = unreported;
        unreported = null;
        if (cause != null && !closed) {
            count++;
            if (sends.unreported() > 0 && cause.sendStatus() != Status.FLUSHED) {
                sends.reportFailure(handler, cause.sendStatus());
            }
            if (!closed && !cause.isLocal()) {
                handler.onBroken(cause.status, cause.detail());
            }
        }
        for (int left = sends.unreported(); left > 0 && !closed; left--, count++) {
            sends.reportFailure(handler, Status.FLUSHED);
        }
        for (int left = sharesReceives ? 0 : receives.available(); left > 0 && !closed; left--, count++) {
            TcpReceive receive = receives.take();
            receives.recycle(receive);
            handler.onReceiveFailed(receive.id, Status.FLUSHED);
        }
        return count;
    }
}
