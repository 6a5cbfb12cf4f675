package weft.provider.support.progress;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.WorkQueue;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;
import weft.fabric.Reason;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.MemberRegistry;

/**
 * A completion queue, with the lock and the progress engine of the endpoints on it.
 *
 * <p>Invariant, whenever the lock is free: some thread will notice the devices' next work. Either a thread is blocked on
 * the device, or the devices are armed, or the queue was used lately and {@link BackgroundProgress} watches it.
 */
public final class ProgressQueue implements CompletionQueue {
    private static final int ARM_ROUNDS = 16;
    private static final int LARGEST_SHARE = 32;

    private final MemberRegistry registry;
    private final Consumer<ProgressQueue> onReleased;
    private final Host host;
    private final BackgroundProgress background;
    private final QueueObserver observer;
    private final int capacity;
    private final int share;
    private final QueueLock lock = new QueueLock();
    private final PendingCompletions completed = new PendingCompletions();
    private final Runnable onDeviceWork = this::onDeviceWork;
    private final DeviceQueues devices = new DeviceQueues(lock, onDeviceWork);
    private final Set<QueueMember> members = new LinkedHashSet<>(2);
    private final Awaitable pollable = _ -> isPollable();
    private final ReadySources sources = new ReadySources();
    private final Awaitable deliverable = _ -> sources.hasReady() || isPollable();
    private final WaiterList waiters;
    private final WaitLoop waitLoop;
    // Past dueCount, only the first slot may hold a member, and only an attached one.
    private @Nullable QueueMember[] due = new QueueMember[1];
    private int dueCount;
    private int outstanding;
    private int dependentMembers;
    private boolean watched;
    private boolean wokenUp;
    private boolean closed;
    // The background thread reads polls without the lock; a stale value only makes that thread try the lock.
    private int polls;
    private int uses;
    private volatile boolean pollDue;
    private int pollsAtSweep;
    private int usesAtSweep;

    ProgressQueue(
            Host host,
            MemberRegistry registry,
            BackgroundProgress background,
            QueueObserver observer,
            int capacity,
            long spinNanos,
            Consumer<ProgressQueue> onReleased) {
        this.registry = registry;
        this.onReleased = onReleased;
        this.host = host;
        this.background = background;
        this.observer = observer;
        this.capacity = capacity;
        this.share = Math.clamp(capacity / 8, 1, LARGEST_SHARE);
        this.waiters = new WaiterList(host);
        this.waitLoop = new WaitLoop(this, lock, devices, waiters, host, observer, spinNanos);
    }

    @Override
    public int poll(Completions batch) {
        batch.clear();
        enterToPoll();
        try {
            sources.requireOutsideHandler();
            progress();
            return take(batch);
        } finally {
            exit();
        }
    }

    @Override
    public int await(Completions batch, long timeoutNanos) throws FabricException {
        batch.clear();
        enter();
        try {
            awaitTraffic(pollable, 0, timeoutNanos);
            int count = take(batch);
            wokenUp &= count > 0;
            return count;
        } finally {
            exit();
        }
    }

    @Override
    public int poll(MessageHandler handler, int limit) {
        requirePositive(limit);
        enterToPoll();
        try {
            sources.requireOutsideHandler();
            progress();
            return sources.deliver(handler, limit);
        } finally {
            exit();
        }
    }

    @Override
    public int await(MessageHandler handler, int limit, long timeoutNanos) throws FabricException {
        requirePositive(limit);
        enter();
        try {
            // An endpoint that closes after it was listed has nothing after all.
            int count = 0;
            while (count == 0 && awaitTraffic(deliverable, 0, timeoutNanos)) {
                count = sources.deliver(handler, limit);
                if (count == 0 && isPollable()) {
                    wokenUp = false;
                    break;
                }
            }
            return count;
        } finally {
            exit();
        }
    }

    private static void requirePositive(int limit) {
        if (limit < 1) {
            throw new IllegalArgumentException("a poll needs a limit of at least 1, not " + limit);
        }
    }

    private void enterToPoll() {
        if (lock.isContended()) {
            lock.giveWay();
        }
        enter();
    }

    @Override
    public void wakeUp() {
        enter();
        endWait();
        exit();
    }

    @Override
    public boolean notifyWhenReady(Runnable action) throws FabricException {
        Objects.requireNonNull(action);
        enter();
        try {
            sources.requireOutsideHandler();
            waiters.removeAction(deliverable, action);
            progress();
            if (outstanding == 0 && !sources.hasReady()) {
                requireOpen();
            }
            if (deliverable.holds(0)) {
                wokenUp = false;
                return false;
            }
            waiters.addAction(deliverable, 0, action);
            return true;
        } finally {
            exit();
        }
    }

    /** As {@link #wakeUp}, for a caller that has the lock. */
    public void endWait() {
        wokenUp = true;
    }

    /** The endpoints that have messages for a handler. Needs the lock. */
    public ReadySources sources() {
        return sources;
    }

    @Override
    public void close() {
        List<QueueMember> toClose;
        enter();
        try {
            closed = true;
            toClose = List.copyOf(members);
            releaseIfDone();
        } finally {
            exit();
        }
        toClose.forEach(FabricMember::close);
    }

    /** Takes the lock. Pair it with {@link #exit} in a {@code finally} block. */
    public void enter() {
        lock.lock();
        uses++;
    }

    /**
     * Takes the lock for a call that schedules and completes nothing. Pass the result to {@link #exitBriefly}.
     *
     * @param known the last result that was not null, or else {@link Ownership#NOBODY}; trying it first saves two loads
     * @return the caller's ownership, if leaving will take no more than a store
     */
    public @Nullable Ownership enterBriefly(Ownership known) {
        Ownership ownership = known;
        if (!ownership.enter()) {
            enter();
            ownership = lock.ownership(); // No outsider holds the lock while there is an owner.
        }
        return waiters.isEmpty() && watched && !pollDue && ownership != Ownership.NOBODY ? ownership : null;
    }

    /** Ends {@link #enterBriefly}. */
    public void exitBriefly(@Nullable Ownership ownership) {
        if (ownership != null) {
            // Ownership begins after the JIT has profiled this method, so a call here would not be inlined.
            VarHandle.releaseFence();
            ownership.depth--;
            return;
        }
        try {
            progressIfDue();
        } finally {
            exit();
        }
    }

    /** As {@link #enter}, unless another thread keeps the lock for more than some microseconds. */
    boolean tryEnter() {
        if (!lock.tryLockBriefly()) {
            return false;
        }
        uses++;
        return true;
    }

    /** An action that runs with the lock, and may throw. */
    @FunctionalInterface
    public interface Action<E extends Exception> {
        void run() throws E;
    }

    /** Runs an action between {@link #enter} and {@link #exit}. The lambda may allocate, so this is not for the data path. */
    public <E extends Exception> void locked(Action<E> action) throws E {
        enter();
        try {
            action.run();
        } finally {
            exit();
        }
    }

    /** As {@link #locked}, for an action with a result. */
    public <T extends @Nullable Object> T lockedGet(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            exit();
        }
    }

    /** Runs a task with the lock after a delay. Cancelling the timer with the lock held is never too late. */
    public Host.Timer after(long delayNanos, Runnable task) {
        return new QueueTimer(host, this, task).start(delayNanos);
    }

    /** Runs the pumps that are due, wakes the waiters whose condition holds, and releases the lock. */
    public void exit() {
        try {
            if (dueCount != 0) {
                runPumps();
            }
            if (!watched || !waiters.isEmpty()) {
                handOver();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Does the poll that {@link #sweep} has left to the queue's owner, for the calls that send without polling. */
    public void progressIfDue() {
        if (pollDue) {
            pollDue = false;
            progress();
        }
    }

    /** Adds a member to this queue and its fabric, unless they are closed. Needs the lock. */
    public void attach(QueueMember member) throws FabricException {
        requireOpen();
        registry.join(member);
        members.add(member);
        member.attached = true;
        member.dependent = true;
        dependentMembers++;
        background.stopResting();
    }

    /** Notes that a member's bytes reach its peer without any poll, unless they are posted. Needs the lock. */
    public void onIndependent(QueueMember member) {
        dependentMembers -= member.dependent ? 1 : 0;
        member.dependent = false;
    }

    /** Whether any traffic would wait while nobody polls. The background thread calls this without the lock. */
    boolean hasDependentTraffic() {
        return dependentMembers != 0 || outstanding != 0;
    }

    public void requireOpen() throws FabricException {
        if (closed) {
            throw new FabricException(Reason.CLOSED, "the completion queue has been closed");
        }
    }

    /** A copy of the members. Needs the lock. */
    public List<QueueMember> members() {
        return List.copyOf(members);
    }

    public boolean holds(QueueMember member) {
        return members.contains(member);
    }

    /** Removes a member whose queue pairs are closed. Needs the lock; not from a work handler. */
    public void detach(QueueMember member) {
        members.remove(member);
        onIndependent(member);
        member.attached = false;
        if (dueCount == 0) {
            due[0] = null;
        }
        registry.leave(member);
        releaseIfDone();
    }

    /** The device queue for an adapter's queue pairs. Needs the lock. */
    public WorkQueue workQueue(Adapter adapter) throws DeviceException {
        waiters.wakeDeviceWaiter(); // A thread that is blocked on one device would miss the new one.
        return devices.on(adapter);
    }

    /**
     * Claims the room for one operation's completion, or returns false. Needs the lock.
     *
     * @param pending the caller's pending operations, which count against its share of a full queue
     */
    public boolean reserve(int pending) {
        if (outstanding >= capacity && room(pending) == 0) {
            return false;
        }
        outstanding++;
        return true;
    }

    /** As {@link #reserve(int)}, for one more of an endpoint's sends or receives, which must have room too. */
    public boolean reserve(OperationQueue operations) {
        if (operations.isFull() || !reserve(operations.pending())) {
            operations.onRefused();
            return false;
        }
        return true;
    }

    /** Adds a checked buffer to a member's receives, unless they or this queue are full. Takes the lock. */
    public boolean postReceive(
            QueueMember member, OperationQueue receives, MemorySegment target, long offset, int length, long context) {
        enter();
        try {
            if (!reserve(receives)) {
                return false;
            }
            receives.add(Operation.Type.RECEIVE, target, offset, length, context);
            schedule(member);
            return true;
        } finally {
            exit();
        }
    }

    /** How many more operations could be {@linkplain #reserve reserved}. */
    public int room(int pending) {
        return Math.max(Math.max(capacity - outstanding, share - completed.size() - pending), 0);
    }

    /** Claims the room for some completions, of which there is {@linkplain #room enough}. */
    public void reserveAll(int count) {
        outstanding += count;
    }

    /** Where {@linkplain #reserve reserved} operations complete. Needs the lock. */
    public CompletionSink sink() {
        return completed;
    }

    /** Schedules a member's pump to run before the lock is released. Needs the lock. */
    @SuppressWarnings("ReferenceEquality")
    public void schedule(QueueMember member) {
        if (member.scheduled) {
            return;
        }
        member.scheduled = true;
        if (dueCount == due.length) {
            due = Arrays.copyOf(due, dueCount * 2);
        }
        if (due[dueCount] != member) { // Spares the collector's write barrier.
            due[dueCount] = member;
        }
        dueCount++;
    }

    /** Polls the devices and pumps. Needs the lock; not from a work handler or a pump. Returns 0 if nothing was to do. */
    public int progress() {
        polls++;
        int work = devices.poll() + dueCount;
        if (dueCount != 0) {
            runPumps();
        }
        return work;
    }

    /** Sleeps, without spinning, until a condition holds or the time is up. Needs the lock, which it lets go meanwhile. */
    public boolean awaitEvent(Awaitable what, int wanted, long timeoutNanos) throws FabricException {
        sources.requireOutsideHandler();
        return waitLoop.forEvent(what, wanted, timeoutNanos);
    }

    /** As {@link #awaitEvent}, for something that a peer may be about to do; so the thread spins first. */
    public boolean awaitTraffic(Awaitable what, int wanted, long timeoutNanos) throws FabricException {
        sources.requireOutsideHandler();
        return waitLoop.forTraffic(what, wanted, timeoutNanos);
    }

    /** A number that changes with each call on this queue and each poll of its devices. Needs the lock. */
    public int turn() {
        return uses + polls;
    }

    public WaiterList waiters() {
        return waiters;
    }

    /** Reads something under the lock, without counting as a use. */
    public long inspect(LongSupplier reading) {
        lock.lock();
        try {
            return reading.getAsLong();
        } finally {
            lock.unlock();
        }
    }

    boolean belongsTo(MemberRegistry owner) {
        return registry.equals(owner);
    }

    /** Waits until the members of a closed queue have left. */
    public void awaitEmpty(long timeoutNanos) throws FabricException {
        locked(() -> awaitEvent(_ -> members.isEmpty(), 0, timeoutNanos));
    }

    public int pollDevices() {
        return devices.poll();
    }

    public void runPumps() {
        while (dueCount != 0) {
            QueueMember member = Objects.requireNonNull(due[--dueCount]);
            if (dueCount != 0 || !member.attached) {
                due[dueCount] = null;
            }
            member.scheduled = false;
            member.pump();
        }
    }

    /** Polls or arms the devices if the program has stopped polling. Returns whether the queue must stay watched. */
    boolean sweep() {
        observer.onUsed();
        if (polls != pollsAtSweep || leavesPollToOwner() || !lock.tryLock()) {
            pollsAtSweep = polls;
            return true;
        }
        try {
            progress();
            waiters.wakeReady();
            pollsAtSweep = polls;
            if (uses != usesAtSweep) {
                usesAtSweep = uses;
                return true;
            }
            watched = false;
            arm();
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** Asks a busy owner to poll, once, because taking its lock would cost a barrier and the ownership. */
    private boolean leavesPollToOwner() {
        boolean asks = !pollDue && lock.isOwned();
        pollDue = asks;
        return asks;
    }

    private void onDeviceWork() {
        lock.lock();
        try {
            progress();
            if (waiters.wakeReady() && waiters.isEmpty()) {
                watch(); // The program is about to poll; arming now would only cost its peer another wake-up.
            } else if (!watched || !waiters.isEmpty()) {
                arm();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Restores the invariant as a caller leaves. */
    private void handOver() {
        // A thread blocked on the device is not woken by local posts. Poll twice; if work remains, wake that thread.
        if (waiters.isWaitingOnDevice() && progress() > 0 && progress() > 0) {
            waiters.wakeDeviceWaiter();
        }
        waiters.wakeReady();
        if (waiters.isEmpty()) {
            watch();
        } else {
            arm();
        }
    }

    private void watch() {
        if (!watched) {
            watched = true;
            background.watch(this);
        }
    }

    private void arm() {
        for (int round = 0; !waiters.isWaitingOnDevice() && !devices.arm(); round++) {
            if (round == ARM_ROUNDS) {
                host.execute(onDeviceWork); // Traffic keeps coming: let others have the lock in between.
                return;
            }
            progress();
            if (waiters.wakeReady() && waiters.isEmpty()) {
                watch();
                return;
            }
        }
    }

    private boolean isPollable() {
        return !completed.isEmpty() || wokenUp || (closed && outstanding == 0);
    }

    private int take(Completions batch) {
        if (completed.isEmpty()) {
            return 0;
        }
        int count = completed.moveTo(batch);
        outstanding -= count;
        return count;
    }

    private void releaseIfDone() {
        if (closed && members.isEmpty()) {
            devices.close();
            onReleased.accept(this);
        }
    }
}
