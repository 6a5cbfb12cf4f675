package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.Post;
import weft.device.QueuePair;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** What both kinds of queue pair share: the two queues, the error state, and reporting to the handler. */
abstract class SimPair implements QueuePair, SimResource {
    final SimDomain domain;
    final SimNode machine;
    final SimWorld world;
    final SimWorkQueue queue;
    final QueuePairAddress address;
    SimReceiveQueue receives;

    /** Handed to the adapter and not yet finished, oldest first. */
    final Queue<SimWorkRequest> active = new ArrayDeque<>();

    /** Whether the work queue has this pair in its list. */
    boolean listed;

    final WorkHandler handler;
    private final int sendDepth;
    private final int inlineLimit;
    private final Queue<SimWorkRequest> heldBack = new ArrayDeque<>();
    private final Queue<SimWorkRequest> finished = new ArrayDeque<>();
    private final Queue<Arrival> arrivals = new ArrayDeque<>();
    private int sendEntriesUsed;
    private int unreportedFinished;
    private boolean failed;
    private boolean closed;
    private boolean receiveNext;
    private @Nullable Consumer<WorkHandler> pendingError;

    private record Arrival(boolean success, Consumer<WorkHandler> report) {}

    SimPair(SimDomain domain, QueuePairConfig config) {
        this.domain = domain;
        machine = domain.device.machine;
        world = machine.world;
        queue = (SimWorkQueue) config.queue();
        address = machine.newPairAddress();
        handler = config.handler();
        sendDepth = config.sendDepth();
        inlineLimit = Math.clamp(config.inline(), 0, domain.device.limits().inline());
        if (config.shared() instanceof SimSharedReceives shared) {
            receives = shared;
            shared.users++;
        } else {
            receives = new SimReceiveQueue(domain, config.receiveDepth());
        }
        domain.users++;
        queue.users++;
        machine.network.attach(machine, address, this);
        machine.opened(this);
    }

    /** Starts an operation that has just joined {@link #active}. */
    abstract void start(SimWorkRequest work);

    /** The pair has failed or been closed, and will neither send nor answer again. */
    abstract void onStopped();

    @Override
    public final QueuePairAddress address() {
        return address;
    }

    @Override
    public final int inlineLimit() {
        return inlineLimit;
    }

    @Override
    public final boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        return postReceives(new SimBuffer(id, buffer, offset, length, localKey), 1);
    }

    @Override
    public final boolean receiveEmpty(int count) {
        return postReceives(SimBuffer.EMPTY, count);
    }

    /** Stops drawing from a shared queue. Returns false while one of its receives is unreported. */
    final boolean leaveSharedQueue() {
        if (receives instanceof SimSharedReceives shared) {
            if (!arrivals.isEmpty()) {
                return false;
            }
            shared.users--;
            receives = new SimReceiveQueue(domain, 1);
        }
        return true;
    }

    private boolean postReceives(SimBuffer buffer, int count) {
        checkUsable();
        if (receives instanceof SimSharedReceives) {
            throw new IllegalStateException(this + " takes its receives from a shared queue");
        }
        return receives.post(buffer, count);
    }

    final boolean post(SimWorkRequest work) {
        checkUsable();
        if (sendEntriesUsed == sendDepth) {
            return false;
        }
        if (work.has(Post.INLINE) && !work.kind.fetches()) {
            SimBuffer source = work.buffer;
            if (source.length() > inlineLimit
                    && (machine.model.hardware() || world.strikes(SimHazard.DECLINED_INLINES, 2))) {
                return false;
            }
            MemorySegment copy = MemorySegment.ofArray(new byte[source.length()]);
            if (source.length() > 0) {
                BufferAccess.fromBuffer(source.segment(), source.offset(), copy, 0, source.length());
            }
            work.carried = copy;
            work.releaseMemory();
        }
        world.log(() -> this + " posts " + work);
        sendEntriesUsed++;
        heldBack.add(work);
        return true;
    }

    /** No work request starts before the flush, so that a forgotten flush is always noticed. */
    @Override
    public final void flush() {
        checkUsable();
        if (failed) {
            flushEverything();
            return;
        }
        receives.publish();
        for (SimWorkRequest work = heldBack.poll(); work != null; work = heldBack.poll()) {
            active.add(work);
            start(work);
        }
    }

    /** The bytes of a send or write, or null if its buffer is refused. */
    final @Nullable MemorySegment source(SimWorkRequest work) {
        return work.carried != null ? work.carried : domain.local(work.buffer, false);
    }

    /** Ends the oldest active operation. */
    final void finish(@Nullable Status failure) {
        SimWorkRequest work = active.remove();
        work.failure = failure;
        work.releaseMemory();
        if (failure == null && !work.has(Post.SIGNALLED)) {
            unreportedFinished++;
            return;
        }
        queueReport(work);
        if (failure != null) {
            enterErrorState();
        }
        announce();
    }

    private void queueReport(SimWorkRequest work) {
        work.entries = 1 + unreportedFinished;
        unreportedFinished = 0;
        finished.add(work);
    }

    final void received(Consumer<WorkHandler> report) {
        arrivals.add(new Arrival(true, report));
        announce();
    }

    final void receiveFailed(long id, Status status) {
        arrivals.add(new Arrival(false, told -> told.onReceiveFailed(id, status)));
        announce();
    }

    final void breakDown(Status status, String detail) {
        if (working()) {
            world.log(() -> this + " breaks: " + detail);
            pendingError = told -> told.onBroken(status, detail);
            enterErrorState();
            announce();
        }
    }

    final void announce() {
        queue.list(this);
        queue.wake();
    }

    @Override
    public final void fail() {
        checkUsable();
        enterErrorState();
    }

    final void enterErrorState() {
        if (!failed) {
            world.log(() -> this + " enters the error state");
            failed = true;
            onStopped();
        }
        flushEverything();
    }

    private void flushEverything() {
        active.addAll(heldBack);
        heldBack.clear();
        for (SimWorkRequest work = active.poll(); work != null; work = active.poll()) {
            work.failure = Status.FLUSHED;
            work.releaseMemory();
            queueReport(work);
        }
        if (!(receives instanceof SimSharedReceives)) {
            for (receives.publish(); receives.ready(); ) {
                long id = receives.take().id();
                arrivals.add(new Arrival(false, told -> told.onReceiveFailed(id, Status.FLUSHED)));
            }
        }
        if (hasWork()) {
            queue.list(this);
        }
    }

    boolean hasWork() {
        return !closed && (pendingError != null || !finished.isEmpty() || !arrivals.isEmpty());
    }

    /** Reports one completion or error to the handler. */
    void serve() {
        boolean sendSucceeded = !finished.isEmpty() && finished.element().failure == null;
        boolean receiveSucceeded = !arrivals.isEmpty() && arrivals.element().success();
        boolean errorFirst = !machine.model.hardware() || (finished.isEmpty() && arrivals.isEmpty());
        receiveNext = world.strikes(SimHazard.REORDERED_COMPLETIONS, 1) ? world.random.nextBoolean() : !receiveNext;
        if (pendingError != null && errorFirst) {
            if (!sendSucceeded && !receiveSucceeded) {
                Consumer<WorkHandler> report = pendingError;
                pendingError = null;
                report.accept(handler);
                return;
            }
            receiveNext = receiveSucceeded;
        }
        if (finished.isEmpty() || (receiveNext && !arrivals.isEmpty())) {
            receives.onReported();
            arrivals.remove().report().accept(handler);
        } else {
            report(finished.remove());
        }
    }

    private void report(SimWorkRequest work) {
        Status failure = work.failure;
        sendEntriesUsed -= work.entries;
        world.log(() -> this + (failure == null ? " completes " : " fails with " + failure + ": ") + work);
        if (failure == null) {
            handler.onSent(work.buffer.id());
        } else {
            handler.onSendFailed(work.buffer.id(), failure);
        }
    }

    final boolean working() {
        return !failed && !closed && machine.alive();
    }

    final boolean closed() {
        return closed;
    }

    final void checkUsable() {
        if (closed) {
            throw world.breach(this + " was used after it had been closed");
        }
        queue.checkUsable();
    }

    @Override
    public final void close() {
        if (closed) {
            return;
        }
        checkUsable();
        world.log(() -> this + " is destroyed with " + (active.size() + heldBack.size()) + " sends outstanding");
        closed = true;
        machine.closed(this);
        machine.network.detach(address);
        domain.users--;
        queue.users--;
        if (receives instanceof SimSharedReceives shared) {
            shared.users--;
            arrivals.forEach(_ -> shared.onReported());
        } else {
            receives.discard();
        }
        onKilled();
        heldBack.forEach(SimWorkRequest::releaseMemory);
        active.forEach(SimWorkRequest::releaseMemory);
    }

    @Override
    public final void onKilled() {
        if (!failed) {
            onStopped();
        }
    }

    @Override
    public final String toString() {
        return machine + " pair " + address.number();
    }
}
