package weft.rpc.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;

/**
 * Drives one completion queue for a client or a server. All their state belongs to the loop's <i>owner</i>, which is
 * one thread at a time: a caller that found the loop free, or else the background thread. Other threads {@linkplain
 * #post post} tasks. A lone caller therefore sends and polls for itself, and no thread is woken for its reply.
 */
public final class CallLoop implements MessageHandler {
    /** Short batches let the two sides work at the same time on a window of calls. */
    private static final int BATCH = 16;

    private static final long TIMER_RESOLUTION_NANOS = 1_000_000;

    /** The start of each frame that is sent is built here. An array needs no guard against a truncated file. */
    public final MemorySegment prefix = MemorySegment.ofArray(new byte[Frame.LONGEST_PREFIX]);

    public final Frame frame = new Frame();
    public final LoopOwner owner = new LoopOwner(this::summon);

    private final CompletionQueue queue;
    private final Yielder yielder;
    private final LongSupplier clock;
    private final Executor background;
    private final Engine engine;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean waiting = new AtomicBoolean();
    private final AtomicBoolean summoned = new AtomicBoolean();

    private final Map<Endpoint, Channel.Receiver> receivers = new HashMap<>();
    /** A client connects on another thread, so a stranger may speak before it has a receiver. Its first frame is kept. */
    private final Map<Endpoint, MemorySegment> firstFrames = new HashMap<>();

    private final ArrayDeque<RpcSession> sending = new ArrayDeque<>();
    private final Completions completions = Completions.withCapacity(BATCH);
    private @Nullable Endpoint lastSource;
    private Channel.@Nullable Receiver lastReceiver;
    private int accesses;
    private long now;
    private long lastTimer;
    private long nextTimer;
    private boolean timerSet;
    private boolean clockIsStale;
    private boolean stopped;

    /** A client's or a server's part. */
    public interface Engine {
        /** Whether somebody has to turn the loop. */
        boolean hasWork();

        /** Handles the deadlines that have passed, and asks again for the rest with {@link CallLoop#wakeAt}. */
        void onTimer(long now);

        /** A remote read or write has completed. */
        default void onAccessed(long context, @Nullable FabricException failure) {}

        /** Whether {@link #deliver} has anything to do. */
        default boolean hasResults() {
            return false;
        }

        /** Runs the program's callbacks, outside the queue's lock. This thread may lose the loop in any of them. */
        default void deliver(long now) {}
    }

    public CallLoop(CompletionQueue queue, LongSupplier clock, Executor background, Engine engine) {
        this.queue = queue;
        this.clock = clock;
        this.yielder = new Yielder(clock, Thread::yield);
        this.background = background;
        this.engine = engine;
        this.now = clock.getAsLong();
        this.lastTimer = now - TIMER_RESOLUTION_NANOS;
    }

    /**
     * Returns an executor whose threads end when idle, so that nobody has to stop it. It needs a second thread only
     * while a callback blocks the first.
     */
    public static Executor backgroundThread(String name, boolean daemon) {
        ThreadFactory threads = Thread.ofPlatform().name(name).daemon(daemon).factory();
        return new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, daemon ? 1000 : 0, TimeUnit.MILLISECONDS, new SynchronousQueue<>(), threads);
    }

    // Any thread may call these.

    public CompletionQueue queue() {
        return queue;
    }

    public long nanoTime() {
        return clock.getAsLong();
    }

    public void post(Runnable task) {
        tasks.add(task);
        if (owner.isNobody()) {
            summon();
        } else if (waiting.get() && waiting.compareAndSet(true, false)) {
            queue.wakeUp();
        }
    }

    /** Has the owner start something, and waits, whatever interrupts arrive, until that runs the action it is given. */
    public void runAndWait(Consumer<Runnable> task) {
        var done = new CompletableFuture<@Nullable Void>();
        post(() -> task.accept(() -> done.complete(null)));
        leaveFromCallback();
        done.join();
    }

    /** Passes the loop on if this thread is running one of its callbacks, and is about to wait. */
    void leaveFromCallback() {
        if (owner.resume() != null) {
            release();
        }
    }

    private void summon() {
        if (summoned.compareAndSet(false, true)) {
            try {
                background.execute(this::runInBackground);
            } catch (OutOfMemoryError noThread) {
                summoned.set(false);
                if (!LoopOwner.later(this::summon)) {
                    throw noThread;
                }
            }
        }
    }

    private void runInBackground() {
        summoned.set(false);
        if (owner.tryAcquire()) { // If not, the owner summons this thread again as it leaves.
            try {
                updateTime();
                while (owner.isCurrentThread() && (engine.hasWork() || !tasks.isEmpty())) {
                    Thread.interrupted(); // A handler or a callback may have set the status.
                    turn(true);
                }
            } finally {
                release();
            }
        }
    }

    // Only the owner calls the rest.

    /** Gives the loop up, unless a callback has lost it. */
    public void release() {
        if (owner.isCurrentThread()) {
            boolean work = engine.hasWork();
            owner.release();
            if (work || !tasks.isEmpty()) {
                summon();
            }
        }
    }

    /** Does what is ready. If nothing is, it may wait for traffic, a task, the next timer or an interrupt. */
    public void turn(boolean mayWait) {
        boolean busy = runTasks();
        busy |= pumpSessions();
        busy |= runTimer();
        busy = busy || (mayWait && yielder.yieldIfDue());
        if (busy || !mayWait || clockIsStale || engine.hasResults()) {
            poll();
        } else {
            await();
        }
        if (accesses > 0) {
            takeCompletions();
        }
        now = nanoTime();
        clockIsStale = false;
        engine.deliver(now);
    }

    public void poll() {
        if (!stopped) {
            queue.poll(this, BATCH);
        }
    }

    private void await() {
        waiting.set(true);
        try {
            if (tasks.isEmpty() && !stopped) {
                queue.await(this, BATCH, timerSet ? nextTimer - now : Long.MAX_VALUE);
            }
        } catch (FabricException _) {
            // The thread was interrupted, and its status says so.
        } finally {
            waiting.setRelease(false);
        }
    }

    private boolean runTasks() {
        int count = 0;
        for (Runnable task; count < BATCH && (task = tasks.poll()) != null; count++) {
            task.run();
        }
        return count > 0;
    }

    private boolean pumpSessions() {
        boolean moved = false;
        for (int left = sending.size(); left > 0; left--) {
            RpcSession session = sending.removeFirst();
            moved |= session.pump();
            if (session.hasOutput()) {
                sending.addLast(session);
            } else {
                session.scheduled = false;
            }
        }
        return moved;
    }

    private boolean runTimer() {
        if (!timerSet || now - nextTimer < 0) {
            return false;
        }
        timerSet = false;
        lastTimer = now;
        engine.onTimer(now);
        return true;
    }

    private void takeCompletions() {
        int count = queue.poll(completions);
        accesses -= count;
        for (int i = 0; i < count; i++) {
            boolean failed = completions.kind(i) == CompletionKind.FAILED;
            engine.onAccessed(completions.context(i), failed ? completions.failure(i) : null);
        }
    }

    /** Reads the clock, for an owner that may have been away from the loop. */
    public long updateTime() {
        now = nanoTime();
        return now;
    }

    /** The program's code has run for an unknown time, so the next turn reads the clock before it would wait. */
    public void onCallback() {
        clockIsStale = true;
    }

    /** A caller's or a handler's thread has been made runnable, and may need this core. */
    public void onThreadWoken() {
        yielder.request();
    }

    /** Asks for {@link Engine#onTimer} at this time. An engine then checks all its deadlines, so timers are merged. */
    public void wakeAt(long time) {
        if (!timerSet || time - nextTimer < 0) {
            nextTimer = lastTimer + Math.max(time - lastTimer, TIMER_RESOLUTION_NANOS);
            timerSet = true;
        }
    }

    /** Pumps a session in every turn, until it has nothing more to send. */
    public void schedule(RpcSession session) {
        if (!session.scheduled) {
            session.scheduled = true;
            sending.addLast(session);
        }
    }

    public void onAccessPosted() {
        accesses++;
    }

    /** Leaves the queue alone from now on. Tasks still run. */
    public void stop() {
        stopped = true;
    }

    public void attach(Endpoint endpoint, Channel.Receiver receiver) {
        receivers.put(endpoint, receiver);
        lastSource = null;
        MemorySegment first = firstFrames.remove(endpoint);
        if (first != null) {
            receiver.onFrame(first, 0, (int) first.byteSize());
        }
    }

    public Channel.@Nullable Receiver detach(Endpoint endpoint) {
        lastSource = null;
        lastReceiver = null;
        return receivers.remove(endpoint);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
        waiting.setRelease(false); // The wait is over, so a task need not take the queue's lock to end it.
        if (source != lastSource) {
            lastSource = source;
            lastReceiver = receivers.get(source);
        }
        if (lastReceiver != null) {
            lastReceiver.onFrame(segment, offset, length);
        } else if (!firstFrames.containsKey(source)) {
            firstFrames.put(
                    source,
                    MemorySegment.ofArray(segment.asSlice(offset, length).toArray(JAVA_BYTE)));
        }
    }

    @Override
    public void onEnd(Endpoint source) {
        Channel.Receiver receiver = detach(source);
        if (receiver != null) {
            FabricException failure = source.failure();
            source.close();
            receiver.onEnd(failure);
        }
    }
}
