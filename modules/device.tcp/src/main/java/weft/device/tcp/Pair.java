package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.QueuePair;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;

/** What both kinds of queue pair share: their queues, the error state, and their place in a work queue. */
abstract sealed class Pair implements QueuePair permits TcpReliablePair, UdpPair {
    final Domain domain;
    final TcpDevice device;
    final TcpWorkQueue queue;
    final WorkHandler handler;
    final SendQueue sends;
    final Membership membership;
    ReceiveQueue receives;

    private final int inlineLimit;
    private boolean sharesReceives;
    private boolean failed;
    private boolean closed;
    private @Nullable Breakage unreported;

    Pair(Domain domain, QueuePairConfig config) throws DeviceException {
        if (!(config.queue() instanceof TcpWorkQueue workQueue)
                || (config.shared() != null && !(config.shared() instanceof ReceiveQueue))) {
            throw new IllegalArgumentException("cannot create a queue pair on a queue of another device");
        }
        this.domain = domain;
        device = domain.adapter().device();
        queue = workQueue;
        handler = config.handler();
        sends = new SendQueue(TcpAdapter.checkDepth(config.sendDepth()));
        sharesReceives = config.shared() != null;
        receives = config.shared() instanceof ReceiveQueue shared
                ? shared
                : new ReceiveQueue(domain, TcpAdapter.checkDepth(config.receiveDepth()));
        inlineLimit = Math.clamp(config.inline(), 64, TcpAdapter.LIMITS.inline());
        membership = new Membership(queue, this);
    }

    /** Does the work that is due and reports it. Returns 0 if there was none. */
    abstract int progress();

    /** Lets go of the socket, on entering the error state. */
    abstract void disconnect(@Nullable Breakage cause);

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

    final void leaveSharedQueue() {
        if (sharesReceives) {
            sharesReceives = false;
            receives.forget(this);
            receives = new ReceiveQueue(domain, 1);
            receives.await(this);
        }
    }

    private void checkOwnReceives() {
        if (sharesReceives) {
            throw new IllegalStateException("this queue pair takes its receives from a shared queue; post them there");
        }
        beforePost();
    }

    final void beforePost() {
        if (closed) {
            throw new IllegalStateException("the queue pair has been closed");
        }
        if (failed) {
            membership.markDue();
        }
    }

    @Override
    public final void fail() {
        breakDown(null);
    }

    /** Enters the error state. Without a cause, the owner asked for it. */
    final void breakDown(@Nullable Breakage cause) {
        if (!failed) {
            failed = true;
            unreported = cause;
            receives.forget(this);
            membership.leave();
            disconnect(cause);
            signal();
        }
    }

    final boolean failed() {
        return failed;
    }

    /** Has the pair polled, even if the queue's owner is asleep. */
    final void signal() {
        if (!closed) {
            membership.markDue();
            queue.wake();
        }
    }

    @Override
    public void close() {
        closed = true;
        breakDown(null);
        sends.discard();
        if (!sharesReceives) {
            receives.close();
        }
    }

    final int reportSuccesses() {
        int count = 0;
        for (int limit = sends.unreported(); count < limit && sends.hasSuccesses() && !closed; count++) {
            sends.reportSuccess(handler);
        }
        return count;
    }

    /** In the error state, and after every success. What a handler posts meanwhile waits for the next poll. */
    final int reportFailures() {
        int count = 0;
        Breakage cause = unreported;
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
            Receive receive = receives.take();
            receives.recycle(receive);
            handler.onReceiveFailed(receive.id, Status.FLUSHED);
        }
        return count;
    }
}
