package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_QPS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_QPS_RESET;
import static weft.device.verbs.generated.Rdma.IBV_SEND_INLINE;
import static weft.device.verbs.generated.Rdma.IBV_SEND_SIGNALED;
import static weft.device.verbs.generated.Rdma.IBV_WC_SUCCESS;
import static weft.device.verbs.generated.Rdma.IBV_WR_RDMA_WRITE;
import static weft.device.verbs.generated.Rdma.IBV_WR_SEND;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePair;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.verbs.generated.ibv_qp;
import weft.device.verbs.library.DataPath;
import weft.device.verbs.library.ReceiveChain;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.WorkCompletions;
import weft.device.verbs.library.WorkRequestId;
import weft.linux.Errno;

/**
 * What both kinds of queue pair share: posting, the record of outstanding work requests, completions and the error
 * state. Every method needs the work queue's lock, unless it says otherwise.
 *
 * <p>Drivers differ in what they flush after an error, and a removed adapter flushes nothing, so a flushed completion
 * is taken only as a sign of failure. The next poll reports what had really completed, resets the queue pair so that
 * the adapter lets go of every buffer, and flushes the remaining requests from the record.
 *
 * <p>Resetting or destroying a pair makes most drivers delete its completions, and a shared receive that it had taken
 * would be lost with them. So a pair with a shared queue first waits for the adapter's "last request reached" event.
 */
public abstract sealed class VerbsPair implements QueuePair permits VerbsReliablePair, VerbsDatagramPair {
    // These limit the wait for the last request. Software adapters never announce it, and flush at once.
    private static final long HARDWARE_FLUSH_NANOS = 1_000_000_000;
    private static final long SOFTWARE_FLUSH_NANOS = 10_000_000;

    final VerbsAdapter adapter;
    final VerbsDomain domain;
    public final VerbsWorkQueue queue;
    final WorkHandler handler;
    final DataPath path;
    final NativePair nativePair;
    final long handle;
    public final int number;
    final OutstandingRequests sends;
    final OutstandingRequests receives;

    private final NativeCompletionQueue cq;
    private final int serial = WorkRequestId.newOwner();
    private final @Nullable VerbsSharedQueue shared;
    private final QueuePairAddress address;
    private final ReceiveChain chain;
    private SendBatch batch;
    private @Nullable Status forcedStatus;
    private int forcedSequence;
    private State state = State.WORKING;
    private boolean settling;
    private boolean explained;
    private @Nullable Cause cause;

    private Host.@Nullable Timer lastRequestWait;
    private boolean lastRequestReached;
    private boolean destroyed;

    private enum State {
        WORKING,
        /** The pair is in the error state, and the adapter's completions still count. */
        FAILING,
        /** The pair has been reset, and whatever is outstanding is flushed from its own record. */
        FAILED,
        CLOSED
    }

    private record Cause(Status status, String detail) {}

    VerbsPair(VerbsDomain domain, QueuePairConfig config, int type) throws DeviceException {
        this.domain = domain;
        adapter = domain.adapter;
        path = adapter.context.path;
        queue = domain.own(config.queue());
        handler = config.handler();
        shared = VerbsSharedQueue.of(config);
        sends = new OutstandingRequests(domain.checkDepth(config.sendDepth()));
        receives = new OutstandingRequests(shared == null ? domain.checkDepth(config.receiveDepth()) : 0);
        batch = queue.sendBatch();
        chain = queue.receiveChain();
        int lid = adapter.lid();
        cq = queue.completionQueueFor(entries(), shared);
        MemorySegment source = shared == null ? MemorySegment.NULL : shared.handle;
        nativePair = domain.lifetime.derive(() -> new NativePair(domain, config, type, cq, source));
        handle = nativePair.handle.address();
        number = ibv_qp.qp_num(nativePair.handle);
        address = new QueuePairAddress(adapter.gid.high(), adapter.gid.low(), lid, number);
        cq.attach(this, entries(), shared);
        if (shared != null) {
            shared.attach(this, cq);
        }
        adapter.context.add(this);
    }

    /** Reports a successful receive into the pair's own queue, the oldest in the record. */
    void onOwnReceive(WorkCompletions completion) {
        onReceive(receives.takeOldest(), MemorySegment.NULL, 0, completion);
    }

    /** Reports a successful receive. Only a datagram queue pair reads the buffer. */
    abstract void onReceive(long id, MemorySegment buffer, long offset, WorkCompletions completion);

    @Override
    public QueuePairAddress address() {
        return address;
    }

    @Override
    public int inlineLimit() {
        return nativePair.inlineLimit;
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        long start = addressOf(buffer, offset, length);
        if (!admitsReceives(1)) {
            return false;
        }
        receives.add(id);
        if (passesRequest()) {
            checkPosted(
                    chain.post(path.postReceive(), handle, WorkRequestId.ofReceive(serial), start, length, localKey));
        }
        return true;
    }

    @Override
    public boolean receiveEmpty(int count) {
        if (!admitsReceives(count)) {
            return false;
        }
        for (int i = 0; i < count; i++) {
            receives.add(0);
        }
        if (passesRequest()) {
            checkPosted(chain.postEmpty(path.postReceive(), handle, WorkRequestId.ofReceive(serial), count));
        }
        return true;
    }

    @Override
    public void flush() {

        batch.flush(this);
    }

    @Override
    public void fail() {
        if (isWorking()) {
            stopExplained();
        }
    }

    @Override
    public void close() {
        if (shared == null || shared.isClosed() || state == State.FAILED) {
            closeAtOnce();
        } else if (!isClosed()) {
            stop();
            state = State.CLOSED; // A poll destroys the pair, once its shared receives have come back.
        }
    }

    /** Closes without waiting for the shared receives that the pair has taken. */
    final void closeAtOnce() {
        if (destroyed) {
            return;
        }
        if (isWorking() && adapter.isIwarp()) {
            beforeIwarpClose();
        }
        destroyed = true;
        state = State.CLOSED;
        endLastRequestWait();
        batch.discard(this);
        adapter.context.remove(this);
        nativePair.lifetime.close();
        cq.detach(this, entries());
        if (shared != null) {
            shared.detach(this);
        }
    }

    /** Ends the TCP connection under a working pair. */
    void beforeIwarpClose() {}

    /** Sends a connector's first frame, before which an iWARP acceptor may send nothing. It is an empty write. */
    final void greetPeer() {
        batch.begin(this);
        if (isWorking()) {
            batch.buffer(0, 0, 0);
            batch.remote(0, 1); // Some adapters give key 0 a meaning of its own.
            batch.commit(this, WorkRequestId.ofSend(serial, 0), IBV_WR_RDMA_WRITE(), 0, 0);
            batch.flush(this);
        }
    }

    /** Starts a request with its local buffer, or returns null to decline it. {@link #commit} finishes it. */
    final @Nullable SendBatch begin(MemorySegment buffer, long offset, int length, int localKey, int flags) {
        requireOpen();
        boolean inline = (flags & Post.INLINE) != 0;
        if (sends.room() == 0 || (inline && length > nativePair.inlineLimit)) {
            return null;
        }
        batch.begin(this);
        if (inline) {
            if (length > 0) {
                Objects.checkFromIndexSize(offset, length, buffer.byteSize());
            }
            batch.inline(buffer, offset, length);
        } else {
            batch.buffer(addressOf(buffer, offset, length), length, localKey);
        }
        return batch;
    }

    /** Finishes a request. {@code fence} is 0 or {@code IBV_SEND_FENCE}. */
    final boolean commit(long id, int opcode, int flags, int fence, int immediate) {
        if (passesRequest()) {
            int signalled = (flags & Post.SIGNALLED) != 0 ? IBV_SEND_SIGNALED() : 0;
            int inline = (flags & Post.INLINE) != 0 ? IBV_SEND_INLINE() : 0;

            batch.commit(
                    this,
                    WorkRequestId.ofSend(serial, sends.nextSequence()),
                    opcode,
                    signalled | inline | fence,
                    immediate);
        }
        sends.add(id);
        return true;
    }

    /**
     * Finishes a request that must fail, but that drivers would refuse at once or mishandle. The request becomes a send
     * with a wrong key, which fails only after all earlier requests have completed.
     */
    final boolean commitFailing(long id, Status status) {
        if (forcedStatus == null) {
            forcedStatus = status;
            forcedSequence = sends.nextSequence();
        }
        batch.buffer(0, 1, MemoryRegion.NO_KEY);
        return commit(id, IBV_WR_SEND(), 0, 0, 0);
    }

    /** Posts the requests built so far, and builds later requests in another batch. */
    final void useBatch(SendBatch next) {
        batch.flush(this);
        batch = next;
    }

    final void checkPosted(int errno) {
        if (errno != 0 && adapter.isIwarp()) { // A software driver returns the errors of its socket.
            breakWith(Status.PEER_GONE, "the iWARP connection has ended: " + Errno.describe(Math.abs(errno)));
        } else if (errno != 0) {
            breakWith(Status.DEVICE_FAILED, adapter + " refused a request: " + Errno.describe(Math.abs(errno)));
        }
    }

    final void complete(WorkCompletions completion) {
        long request = completion.requestId();
        if (WorkRequestId.owner(request) != serial || state == State.FAILED || state == State.CLOSED) {
            return;
        }
        if (completion.status() != IBV_WC_SUCCESS()) {
            completeFailed(request, completion.status());
        } else if (WorkRequestId.isReceive(request)) {
            onOwnReceive(completion);

        } else {
            handler.onSent(sends.takeThrough(WorkRequestId.position(request)));
        }
    }

    private void completeFailed(long request, int code) {
        Status status = VerbsErrors.status(code);
        if (status == Status.FLUSHED) {
            stop();
        } else if (WorkRequestId.isReceive(request)) {
            failReceive(receives.takeOldest(), VerbsErrors.receiveStatus(code));
        } else if (adapter.isIwarp()) {
            // The status tells nothing, because a reset socket shows as a local error too.
            breakWith(forcedStatus != null ? forcedStatus : Status.PEER_GONE, "the iWARP connection was aborted");
        } else {
            int sequence = WorkRequestId.position(request);
            Status seen = status == Status.PEER_GONE && adapter.isDown() ? Status.DEVICE_FAILED : status;
            stopExplained();
            handler.onSendFailed(
                    sends.takeThrough(sequence),
                    forcedStatus != null && sequence == forcedSequence ? forcedStatus : seen);
        }
    }

    final void failReceive(long id, Status status) {
        if (status == Status.FLUSHED) {
            stop();
        } else {
            stopExplained();
        }
        handler.onReceiveFailed(id, status);
    }

    public final boolean isWorking() {
        return state == State.WORKING;
    }

    public final boolean isClosed() {
        return state == State.CLOSED;
    }

    final void requireOpen() {
        if (state == State.CLOSED) {
            throw new IllegalStateException("the queue pair has been closed");
        }
    }

    /** Returns whether a new work request goes to the adapter. Otherwise the next poll flushes the request. */
    private boolean passesRequest() {
        if (state != State.WORKING) {
            stop();
        }
        return state == State.WORKING;
    }

    /** Fails the queue pair for a reason that its owner knows, or that a failed completion will carry. */
    private void stopExplained() {
        explained = true;
        stop();
    }

    /** Fails the pair for a reason that only {@link WorkHandler#onBroken} can give. */
    final void breakWith(Status status, String detail) {
        if (!explained && cause == null) {
            cause = new Cause(status, detail);
        }
        stop();
    }

    /** Moves the queue pair to the error state. A later event may still supply the reason. */
    private void stop() {
        if (state == State.WORKING) {
            state = State.FAILING;
            batch.discard(this);
            nativePair.force(IBV_QPS_ERR());
            if (shared != null && !lastRequestReached && !adapter.context.isLost()) {
                long limit = adapter.context.family.isSoftware() ? SOFTWARE_FLUSH_NANOS : HARDWARE_FLUSH_NANOS;
                lastRequestWait = adapter.adapters.host.schedule(limit, this::onLastRequestReached);
            }
        }
        if (!destroyed && !settling && lastRequestWait == null) {
            settling = true;
            queue.settleLater(this);
        }
    }

    /** Called with no lock held, when the failed pair will complete no more shared receives. */
    final void onLastRequestReached() {
        fromOutside(() -> {
            lastRequestReached = true;
            endLastRequestWait();
            stop();
        });
    }

    private void endLastRequestWait() {
        if (lastRequestWait != null) {
            lastRequestWait.cancel();
            lastRequestWait = null;
        }
    }

    /**
     * Reports the failure and flushes the outstanding requests, during a poll. Any call of the handler may close the
     * pair.
     */
    final void settle() {
        settling = false;
        if (state == State.CLOSED && !destroyed) {
            cq.drain();
            closeAtOnce();
        }
        if (state == State.FAILING) {
            cq.drain();
        }
        if (state == State.FAILING) {
            state = State.FAILED;
            nativePair.force(IBV_QPS_RESET());
            reportBreak();
        }
        for (int due = sends.size(); due > 0 && state == State.FAILED; due--) {
            handler.onSendFailed(sends.takeOldest(), Status.FLUSHED);
        }
        for (int due = receives.size(); due > 0 && state == State.FAILED; due--) {
            handler.onReceiveFailed(receives.takeOldest(), Status.FLUSHED);
        }
    }

    private void reportBreak() {
        if (cause != null) {
            handler.onBroken(cause.status(), cause.detail());
        } else if (!explained) {
            Status likeliest = adapter.context.isIwarp() ? Status.PEER_GONE : Status.PROTOCOL;
            handler.onBroken(likeliest, adapter + " stopped the queue pair without giving a reason");
        }
    }

    /** As {@link #breakWith}, from a thread that holds no lock. */
    public final void breakFromOutside(Status status, String detail) {
        fromOutside(() -> breakWith(status, detail));
    }

    /** Whether the pair uses the native completion queue or shared receive queue at this address. Needs no lock. */
    final boolean usesQueue(long address) {
        return cq.handle.address() == address || (shared != null && shared.handle.address() == address);
    }

    /** Called with no lock held, when the adapter reports an error of a queue that the pair {@linkplain #usesQueue uses}. */
    final void onQueueFailed(long address) {
        fromOutside(() -> {
            boolean completions = cq.handle.address() == address;
            if (completions) {
                cq.onFailed();
            }
            breakWith(
                    Status.DEVICE_FAILED,
                    adapter + " reported an error of a " + (completions ? "completion" : "shared receive") + " queue");
        });
    }

    /** Runs a step with the lock unless the pair has been destroyed, and then has the work queue polled. */
    final void fromOutside(Runnable step) {
        queue.guard.lock();
        try {
            if (destroyed) {
                return;
            }
            step.run();
        } finally {
            queue.guard.unlock();
        }
        queue.wakeUp.run();
    }

    public final boolean hasSharedReceives() {
        return shared != null;
    }

    /** Returns a buffer's native address. Heap memory is refused here, because mlx5 copies small receives unchecked. */
    static long addressOf(MemorySegment buffer, long offset, int length) {
        if (length == 0) {
            return 0;
        } else if (!buffer.isNative()) {
            throw new IllegalArgumentException("an adapter cannot reach memory on the heap");
        }
        return buffer.address() + Objects.checkFromIndexSize(offset, length, buffer.byteSize());
    }

    private boolean admitsReceives(int count) {
        requireOpen();
        if (shared != null) {
            throw new IllegalStateException("the queue pair takes its receives from a shared queue");
        }
        return count <= receives.room();
    }

    private int entries() {
        return sends.depth + adapter.ownSends() + receives.depth;
    }
}
