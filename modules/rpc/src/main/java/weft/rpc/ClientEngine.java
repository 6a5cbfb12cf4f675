package weft.rpc;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.TlsStream;
import weft.rpc.ClientCall.Phase;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.CallLoop;
import weft.rpc.transport.Channel;
import weft.rpc.transport.Frame;
import weft.rpc.transport.RpcSession;

/** A client's calls, their deadlines, and the connection that it keeps making. Only the event loop's owner calls it. */
final class ClientEngine implements CallLoop.Engine {
    private static final long FIRST_BACK_OFF_NANOS = 10_000_000;
    private static final long LONGEST_BACK_OFF_NANOS = 1_000_000_000;

    final CallLoop loop;
    final RpcCounters counters = new RpcCounters();

    private final Fabric fabric;
    private final Address server;
    private final RpcOptions options;
    private final Executor connector;

    /** A call's id is its index here, under a serial number that tells a late frame from one for the slot's next call. */
    private final @Nullable ClientCall[] calls;

    private final int[] freeSlots;
    private final ArrayDeque<ClientCall> waiting = new ArrayDeque<>();
    private final ArrayDeque<ClientCall> finished = new ArrayDeque<>();
    private int live;
    private long serial;
    private long memory;
    private boolean callerPolls;

    private @Nullable ClientSession session;
    private boolean connecting;
    private long sessionDeadline;
    private long nextAttempt;
    private long backOff;
    private @Nullable FabricException lastFailure;
    private @Nullable Consumer<@Nullable FabricException> attemptObserver;
    private boolean closed;
    private @Nullable Runnable closeObserver;

    /** @param connector runs the start of a connection, which may block to look up a name */
    ClientEngine(
            Fabric fabric,
            Address server,
            RpcOptions options,
            LongSupplier clock,
            Executor background,
            Executor connector)
            throws FabricException {
        this.fabric = fabric;
        this.server = server;
        this.options = options;
        this.connector = connector;
        this.calls = new ClientCall[options.maxCalls()];
        this.freeSlots = IntStream.range(0, calls.length).toArray();
        this.nextAttempt = clock.getAsLong();
        this.loop = new CallLoop(fabric.createQueue(64), clock, background, this);
    }

    /** Starts a call that has just been made. The clock is read after the send, while the request travels. */
    void startNow(ClientCall call) {
        if (live == 0) {
            loop.poll(); // Nobody polls an idle client, and a call must not be lost on a connection that has ended.
        }
        if (admit(call)) {
            boolean sent = trySend(call, call.procedure.timeoutNanos);
            call.started = loop.updateTime();
            follow(call, sent);
        }
    }

    /**
     * Starts a blocking call, and polls until it is done, this thread is interrupted or another call's callback is due.
     * That callback is left to another thread, because it might wait for something that this caller has yet to do.
     */
    void startAndPoll(ClientCall call) {
        callerPolls = true;
        try {
            startNow(call);
            do {
                loop.turn(true);
            } while (!call.done && !hasResults() && !Thread.currentThread().isInterrupted());
        } finally {
            callerPolls = false;
        }
    }

    /**
     * Leaves a callback's call to the next turn, which sends all such calls together. A future's atomic updates between
     * two sends would each wait until the peer's core had given up the memory of the first.
     */
    void startFromCallback(ClientCall call) {
        if (admit(call)) {
            call.started = loop.nanoTime();
            follow(call, false);
        }
    }

    /** Starts a call that another thread has made, and has given its time. */
    void startPosted(ClientCall call) {
        if (live == 0) {
            loop.poll();
        }
        if (admit(call)) {
            follow(call, trySend(call, call.procedure.timeoutNanos));
        }
    }

    private boolean admit(ClientCall call) {
        if (call.phase != Phase.NEW) {
            return false; // It was cancelled first.
        }
        if (closed) {
            refuse(call, Kind.CANCELLED, "the client has been closed");
        } else if (call.request.byteSize() > options.maxPayload()) {
            refuse(call, Kind.TOO_LARGE, tooLarge("request", call.request.byteSize()));
        } else if (live == calls.length) {
            refuse(call, Kind.OVERLOADED, tooManyCalls());
        } else {
            int slot = freeSlots[live++];
            calls[slot] = call;
            call.id = ++serial * RpcOptions.MOST_CALLS + slot;
            call.phase = Phase.WAITING;
            counters.onStarted();
            return true;
        }
        return false;
    }

    String tooManyCalls() {
        return "this client has " + calls.length + " calls in flight; wait for some, or raise withMaxCalls";
    }

    private String tooLarge(String what, long size) {
        return "the " + what + " has " + size + " bytes, and this client's limit is " + options.maxPayload()
                + "; raise withMaxPayload";
    }

    private void refuse(ClientCall call, Kind kind, String why) {
        call.setFailure(kind, why, null);
        call.phase = Phase.FINISHED;
        finished.addLast(call);
    }

    private boolean trySend(ClientCall call, long nanosLeft) {
        return session != null && waiting.isEmpty() && session.trySend(call, nanosLeft);
    }

    private void follow(ClientCall call, boolean sent) {
        call.deadline = call.started + call.procedure.timeoutNanos;
        loop.wakeAt(call.deadline);
        if (!sent) {
            waiting.addLast(call);
            if (session != null) {
                loop.schedule(session);
            }
            connectIfDue();
        }
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    boolean sendWaiting(ClientSession to) {
        int before = waiting.size();
        long now = before == 0 ? 0 : loop.nanoTime();
        for (ClientCall call; (call = waiting.pollFirst()) != null; ) {
            if (now - call.deadline >= 0) {
                timeOut(call);
            } else if (!to.trySend(call, call.deadline - now)) {
                waiting.addFirst(call);
                break;
            }
        }
        return waiting.size() < before;
    }

    /** Returns the call that a frame is for, unless that has been given up. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    ClientCall find(long id, ClientSession from) {
        int slot = slot(id);
        ClientCall call = slot < calls.length ? calls[slot] : null;
        return call != null && call.id == id && call.session == from && call.failure == null ? call : null;
    }

    private static int slot(long id) {
        return (int) id & (RpcOptions.MOST_CALLS - 1);
    }

    /** Returns where a reply goes, or else fails the call. */
    @Nullable
    MemorySegment memoryForReply(ClientCall call, int size) {
        MemorySegment buffer = call.replyBuffer;
        call.replySize = size;
        if (size > options.maxPayload()) {
            fail(call, Kind.TOO_LARGE, tooLarge("reply", size), null);
        } else if (buffer != null && size > buffer.byteSize()) {
            fail(call, Kind.TOO_LARGE, "the reply has " + size + " bytes, and its buffer " + buffer.byteSize(), null);
        } else if (buffer != null) {
            return buffer;
        } else if (size > options.maxMemory() - memory) {
            fail(
                    call,
                    Kind.OVERLOADED,
                    "its replies would take more than " + options.maxMemory()
                            + " bytes; give buffers for them, or raise withMaxMemory",
                    null);
        } else {
            try {
                call.replyBytes = new byte[size];
            } catch (OutOfMemoryError e) {
                fail(call, Kind.OVERLOADED, "the heap has no room for its reply of " + size + " bytes", e);
                return null;
            }
            memory += size;
            call.charged = size;
            return MemorySegment.ofArray(call.replyBytes);
        }
        return null;
    }

    /** Gives a call up, and runs an action once its buffers are free. */
    void cancel(ClientCall call, String why, Runnable whenDone) {
        if (call.done) {
            whenDone.run();
            return;
        }
        Runnable earlier = call.callback;
        call.callback = () -> {
            if (earlier != null) {
                earlier.run();
            }
            whenDone.run();
        };
        if (call.phase == Phase.NEW) {
            refuse(call, Kind.CANCELLED, why);
        } else {
            fail(call, Kind.CANCELLED, why, null);
        }
    }

    void timeOut(ClientCall call) {
        String why = "no reply came in " + call.procedure.timeoutNanos / 1_000_000 + " ms";
        FabricException cause = call.phase == Phase.WAITING ? lastFailure : null;
        fail(call, Kind.TIMED_OUT, cause == null ? why : why + "; " + cause.getMessage(), cause);
    }

    /** Fails a call, which finishes as soon as no remote access uses its buffers. */
    void fail(ClientCall call, Kind kind, String why, @Nullable Throwable cause) {
        if (call.failure != null || call.phase == Phase.FINISHED) {
            return;
        }
        call.setFailure(kind, why, cause);
        if (call.session != null) {
            call.session.stop(call);
        } else {
            waiting.remove(call);
        }
        if (call.accesses == 0) {
            finish(call);
        } else {
            call.deadline = loop.nanoTime() + RpcSession.GRACE_NANOS;
            loop.wakeAt(call.deadline);
        }
    }

    void finish(ClientCall call) {
        assert call.phase != Phase.FINISHED && call.accesses == 0;
        call.phase = Phase.FINISHED;
        if (call.serverHolds && call.session != null) {
            call.session.send(Frame.FORGET, call.id);
        }
        memory -= call.charged;
        calls[slot(call.id)] = null;
        freeSlots[--live] = slot(call.id);
        finished.addLast(call);
    }

    @Override
    public void onAccessed(long context, @Nullable FabricException failure) {
        ClientCall call = Objects.requireNonNull(calls[slot(context)]);
        Objects.requireNonNull(call.session).onAccessed(call, failure);
    }

    @Override
    public boolean hasResults() {
        return !finished.isEmpty() || (closeObserver != null && live == 0 && session == null);
    }

    @Override
    public void deliver(long now) {
        // The count is fixed first, because a callback may add a refused call each time.
        for (int left = finished.size(); left > 0 && !finished.isEmpty(); left--) {
            if (callerPolls && finished.getFirst().callback != null) {
                return;
            }
            ClientCall call = finished.removeFirst();
            Kind error = call.failure == null ? null : call.failure.kind();
            if (call.id != 0) {
                counters.onFinished(Math.max(now - call.started, 0), error);
            } else {
                counters.onRefused(Objects.requireNonNull(error));
            }
            if (call.callback != null) {
                loop.onCallback();
            }
            if (call.isAwaitedElsewhere()) {
                loop.onThreadWoken();
            }
            call.complete();
            if (!loop.owner.isCurrentThread()) {
                return;
            }
        }
        Runnable observer = closeObserver;
        if (observer != null && live == 0 && session == null && finished.isEmpty()) {
            closeObserver = null;
            loop.stop();
            observer.run();
        }
    }

    @Override
    public boolean hasWork() {
        return live > 0 || hasResults() || (session != null && (isChanging(session) || session.hasOutput()));
    }

    private static boolean isChanging(ClientSession session) {
        return !session.isWelcomed() || !session.isOpen();
    }

    @Override
    public void onTimer(long now) {
        for (ClientCall call : calls) {
            if (call == null) {
                continue;
            }
            if (now - call.deadline < 0) {
                loop.wakeAt(call.deadline);
            } else if (call.failure == null) {
                timeOut(call);
            } else {
                // An adapter cannot take back one operation; only the end of its connection frees the buffer.
                Objects.requireNonNull(call.session)
                        .end(Reason.TIMED_OUT, "a transfer stalled after its call was given up");
            }
        }
        if (session != null && (closed || !session.isWelcomed())) {
            if (now - sessionDeadline < 0) {
                loop.wakeAt(sessionDeadline);
            } else {
                session.end(Reason.TIMED_OUT, "it sent no rpc greeting in time; check that it is an rpc server");
            }
        }
        connectIfDue();
    }

    /** Connects although no call is waiting, and reports how that went. */
    void connect(Consumer<@Nullable FabricException> observer) {
        attemptObserver = observer;
        connect();
    }

    private void connectIfDue() {
        if (session != null || connecting || waiting.isEmpty()) {
            return;
        }
        if (loop.nanoTime() - nextAttempt >= 0) {
            connect();
        } else {
            loop.wakeAt(nextAttempt);
        }
    }

    private void connect() {
        connecting = true;
        connector.execute(() -> {
            try {
                Channel channel = Channel.of(
                        loop,
                        fabric,
                        options.connection(),
                        queue -> fabric.connections().connect(server, queue, options.endpoint()),
                        endpoint -> TlsStream.connect(endpoint, server.host(), options.connection()));
                loop.post(() -> onOpened(channel));
            } catch (FabricException e) {
                loop.post(() -> onAttemptFailed(e));
            } catch (RuntimeException e) {
                loop.post(() ->
                        onAttemptFailed(new FabricException(Reason.UNAVAILABLE, String.valueOf(e.getMessage()), e)));
            }
        });
    }

    private void onOpened(Channel channel) {
        connecting = false;
        if (closed) {
            return; // Closing the fabric closes the endpoint.
        }
        // The endpoint's own time-out comes first, because it can say more.
        sessionDeadline = loop.updateTime() + options.handshakeNanos() + FIRST_BACK_OFF_NANOS;
        loop.wakeAt(sessionDeadline);
        session = new ClientSession(this, channel);
        session.start();
    }

    void onWelcomed() {
        backOff = 0;
        lastFailure = null;
        reportAttempt(null);
    }

    private void reportAttempt(@Nullable FabricException failure) {
        Consumer<@Nullable FabricException> observer = attemptObserver;
        attemptObserver = null;
        if (observer != null) {
            observer.accept(failure);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    void onEnded(ClientSession ended, @Nullable FabricException failure) {
        session = null;
        FabricException cause = failure != null
                ? failure
                : new FabricException(
                        Reason.PEER_CLOSED,
                        server + " closed the connection"
                                + (ended.isWelcomed() ? "" : " at once; check that it is an rpc server"));
        for (ClientCall call : calls) {
            if (call == null || call.session != ended) {
                continue;
            }
            if (ended.saidGoodbye() && call.phase != Phase.RECEIVING) {
                call.mayHaveRun = false;
                fail(call, Kind.UNAVAILABLE, "the server has closed", null);
            } else {
                fail(call, Kind.CONNECTION_LOST, String.valueOf(cause.getMessage()), cause);
            }
        }
        if (ended.isWelcomed()) {
            backOff();
        } else {
            onAttemptFailed(cause);
        }
    }

    private void onAttemptFailed(FabricException cause) {
        FabricException failure = cause.reason() != Reason.REJECTED
                ? cause
                : new FabricException(
                        Reason.REJECTED,
                        cause.getMessage()
                                + " (an rpc server rejects clients when it is full, or if only one side uses TLS)",
                        cause);
        connecting = false;
        lastFailure = failure;
        if (failure.reason() == Reason.PROTOCOL || failure.reason() == Reason.ACCESS_DENIED) {
            for (ClientCall call : List.copyOf(waiting)) { // Waiting would not help them.
                fail(call, Kind.UNAVAILABLE, String.valueOf(failure.getMessage()), failure);
            }
        }
        backOff();
        reportAttempt(failure);
    }

    /** The clock's low digits spread out the clients of a server that has restarted. */
    private void backOff() {
        long now = loop.nanoTime();
        nextAttempt = now + backOff - Math.floorMod(now * 7919, backOff / 2 + 1);
        backOff = Math.clamp(backOff * 2, FIRST_BACK_OFF_NANOS, LONGEST_BACK_OFF_NANOS);
        if (!waiting.isEmpty()) {
            loop.wakeAt(nextAttempt);
        }
    }

    /** Cancels every call, ends the connection, and then runs an action. */
    void close(Runnable whenDone) {
        closed = true;
        closeObserver = whenDone;
        boolean idle = live == 0;
        for (ClientCall call : calls) {
            if (call != null) {
                fail(call, Kind.CANCELLED, "the client has been closed", null);
            }
        }
        if (session != null && idle && session.isWelcomed()) {
            sessionDeadline = loop.updateTime() + RpcSession.GRACE_NANOS;
            loop.wakeAt(sessionDeadline);
            session.close();
        } else if (session != null) {
            session.end(Reason.CLOSED, "the client has been closed");
        }
    }
}
