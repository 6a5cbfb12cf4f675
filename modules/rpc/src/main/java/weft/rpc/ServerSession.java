package weft.rpc;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.BufferAccess;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.rpc.RpcException.Kind;
import weft.rpc.ServerCall.Phase;
import weft.rpc.transport.Call;
import weft.rpc.transport.Channel;
import weft.rpc.transport.Frame;
import weft.rpc.transport.RpcSession;

/**
 * A server's side of one connection. Each call gets one last frame, unless its client has said to forget it; so after a
 * goodbye, a client knows that its unanswered calls have not run.
 */
final class ServerSession extends RpcSession {
    /** A client that reads its answers cannot have more than this waiting, whatever its own limit on calls. */
    private static final int MOST_UNREAD_FRAMES = 2 * RpcOptions.MOST_CALLS;

    /** The client gives up first, and has its own grace in which to finish a remote access. */
    private static final long LINGER_NANOS = 2 * GRACE_NANOS;

    // Counting checks, not time, keeps the server's own pause from being held against a client.
    private static final long PROGRESS_CHECK_NANOS = 1_000_000_000;
    private static final int MOST_STALLED_CHECKS = 5;

    // Reading the clock twice would double the cost of a quick inline call, so one such call stands for the next few.
    private static final long QUICK_NANOS = 1000;
    private static final int UNTIMED_CALLS = 15;

    private final ServerEngine server;
    private final RpcOptions options;
    private final Map<Long, ServerCall> calls = new HashMap<>();
    private final long greetingDeadline;
    private boolean greeted;
    private long memory;
    private long nextProgressCheck;
    private long bytesSinceProgress;

    ServerSession(ServerEngine server, Channel channel) {
        super(server.loop, channel);
        this.server = server;
        this.options = server.options;
        this.greetingDeadline = loop.nanoTime() + options.handshakeNanos();
        this.nextProgressCheck = loop.nanoTime();
        loop.wakeAt(greetingDeadline);
    }

    @Override
    public void handle(Frame frame) throws ProtocolException {
        if (!greeted) {
            frame.requireGreeting(Frame.HELLO);
            greeted = frame.size == Frame.VERSION;
            send(Frame.WELCOME, 0, 0, Frame.VERSION, Frame.MAGIC, MemorySegment.NULL);
            if (!greeted) {
                close();
            }
            return;
        }
        switch (frame.type) {
            case Frame.CALL -> onCall(frame);
            case Frame.DATA, Frame.WRITTEN -> onPayload(frame);
            case Frame.FORGET -> {
                ServerCall call = calls.get(frame.id);
                if (call != null) {
                    onForget(call);
                }
            }
            default -> throw new ProtocolException("a frame of type " + frame.type);
        }
    }

    private void onCall(Frame frame) throws ProtocolException {
        int nameLength = frame.code;
        int payloadAt = nameLength + frame.extra;
        Frame.require(nameLength > 0 && frame.extra <= Frame.LONGEST_HEADER, "a malformed name or header");
        Frame.require(frame.bodyLength == payloadAt + Frame.inlineLength(frame.size), "a call of the wrong length");
        Frame.require(calls.isEmpty() || !calls.containsKey(frame.id), "the id of a call in progress");
        Frame.require(backlogFrames() < MOST_UNREAD_FRAMES, "calls without reading their answers");
        Routes.Route route = server.routes.find(frame.segment, frame.body, nameLength);
        if (route == null) {
            refuse(frame.id, Kind.UNKNOWN_NAME, "the server has no handler with that name");
        } else if (admit(frame.id, frame.size, route)) {
            byte[] header = frame.extra == 0 ? ServerCall.NO_HEADER : frame.bytes(nameLength, frame.extra);
            var call = new ServerCall(this, route, frame.id, header, frame.size);
            server.counters.onStarted();
            if (route.inline && route.placement == null && frame.size <= Frame.LONGEST_BODY) {
                call.payload = server.scratchCopy(frame.segment, frame.body + payloadAt, frame.size);
                runAtOnce(call, frame.value);
            } else {
                list(call, loop.nanoTime(), frame.value);
                receive(call, frame, payloadAt);
            }
        }
    }

    private boolean admit(long id, int size, Routes.Route route) {
        int needed = route.placement == null ? size : 0;
        if (server.isClosing()) {
            refuse(id, Kind.UNAVAILABLE, "the server is closing");
        } else if (size > options.maxPayload()) {
            refuse(id, Kind.TOO_LARGE, tooLarge("request", size));
        } else if (calls.size() >= options.maxCalls()) {
            refuse(id, Kind.OVERLOADED, "the server runs at most " + options.maxCalls() + " calls for a client");
        } else if (memory + backlogBytes() + needed > options.maxMemory()) {
            refuse(id, Kind.OVERLOADED, "the server holds at most " + options.maxMemory() + " bytes for a client");
        } else if (needed > Frame.LONGEST_BODY && !server.hasMemoryFor(needed)) {
            refuse(id, Kind.OVERLOADED, "payloads already take half of the server's heap");
        } else {
            return true;
        }
        return false;
    }

    private String tooLarge(String what, long size) {
        return "the " + what + " has " + size + " bytes, and the server's limit is " + options.maxPayload();
    }

    private void refuse(long id, Kind kind, String why) {
        server.counters.onRefused(kind);
        sendError(id, kind, false, why);
    }

    private void sendError(long id, Kind kind, boolean ran, String why) {
        send(Frame.ERROR, kind.ordinal(), ran ? 1 : 0, 0, id, Frame.encode(why));
    }

    private void list(ServerCall call, long now, int timeoutMillis) {
        call.started = now;
        call.deadline = now + timeoutMillis * 1_000_000L;
        call.listed = true;
        calls.put(call.id, call);
        loop.wakeAt(call.deadline + LINGER_NANOS);
    }

    /** Finds memory for a payload, and copies it there or asks the client for it. */
    private void receive(ServerCall call, Frame frame, int payloadAt) {
        int size = call.size();
        try {
            call.beginTransfer(place(call), size);
        } catch (Throwable e) {
            fail(call, Kind.HANDLER_FAILED, describe(e));
            return;
        }
        if (size <= Frame.LONGEST_BODY) {
            try {
                MemorySegment.copy(frame.segment, frame.body + payloadAt, call.memory, 0, size);
                BufferAccess.raiseFault(call.memory);
            } catch (IllegalStateException | InternalError e) {
                onBadBuffer(call, e);
                return;
            }
            dispatch(call);
        } else {
            call.exposure = server.regions.expose(channel, call.memory, Access.REMOTE_WRITE);
            loop.wakeAt(call.started + PROGRESS_CHECK_NANOS);
            send(
                    Frame.GRANT,
                    0,
                    0,
                    0,
                    call.id,
                    call.exposure == null ? MemorySegment.NULL : Frame.encode(call.exposure.remote()));
        }
    }

    private MemorySegment place(ServerCall call) throws Exception {
        PayloadPlacement placement = call.route.placement;
        if (placement == null) {
            charge(call, call.size());
            return MemorySegment.ofArray(new byte[call.size()]);
        }
        MemorySegment placed = placement.place(call);
        if (placed.byteSize() < call.size() || placed.isReadOnly() || !Procedure.isShared(placed)) {
            throw new IllegalArgumentException(
                    "a placement must give enough writable memory, not confined to a thread");
        }
        return placed.asSlice(0, call.size());
    }

    private void charge(ServerCall call, long bytes) {
        call.charged += bytes;
        memory += bytes;
        server.charge(bytes);
    }

    private void onPayload(Frame frame) throws ProtocolException {
        ServerCall call = calls.get(frame.id);
        if (call == null) {
            return; // It has failed, and the client has yet to hear.
        }
        boolean written = frame.type == Frame.WRITTEN;
        Frame.require(call.phase == Phase.RECEIVING && written == (call.exposure != null), "data out of turn");
        bytesSinceProgress += frame.bodyLength;
        try {
            if (!written && !call.receive(frame)) {
                return;
            }
        } catch (IllegalStateException | InternalError e) {
            onBadBuffer(call, e);
            return;
        }
        call.revoke();
        dispatch(call);
    }

    private void dispatch(ServerCall call) {
        call.payload = call.memory;
        call.phase = Phase.RUNNING;
        if (call.route.inline) {
            outcome(call).run();
        } else {
            server.dispatch(() -> loop.post(outcome(call)));
        }
    }

    /** Runs a handler on any thread, and returns what the event loop must do about it. */
    private Runnable outcome(ServerCall call) {
        if (call.isCancelled()) {
            return () -> {
                call.phase = Phase.RECEIVING;
                fail(call, Kind.TIMED_OUT, "its deadline passed before a thread was free for it");
            };
        }
        try {
            MemorySegment reply = run(call);
            return () -> reply(call, reply);
        } catch (Throwable e) {
            String why = describe(e);
            return () -> fail(call, Kind.HANDLER_FAILED, why);
        }
    }

    private static MemorySegment run(ServerCall call) throws Exception {
        MemorySegment reply = Objects.requireNonNull(call.route.handler.handle(call), "the handler returned null");
        if (!Procedure.isShared(reply)) {
            throw new IllegalArgumentException("the handler's reply is confined to its thread");
        }
        return reply;
    }

    /** The quickest path: a short call to an inline handler, which enters no table unless its reply is long. */
    private void runAtOnce(ServerCall call, int timeoutMillis) {
        Routes.Route route = call.route;
        boolean timed = --route.untimed < 0;
        long start = timed ? loop.nanoTime() : 0;
        call.phase = Phase.RUNNING;
        MemorySegment reply;
        try {
            reply = run(call);
        } catch (Throwable e) {
            fail(call, Kind.HANDLER_FAILED, describe(e));
            return;
        }
        if (timed) {
            route.lastNanos = loop.nanoTime() - start;
            route.untimed = route.lastNanos < QUICK_NANOS ? UNTIMED_CALLS : 0;
        }
        if (reply.byteSize() > Frame.LONGEST_BODY) {
            list(call, loop.nanoTime(), timeoutMillis);
            call.started -= route.lastNanos;
            call.payload = MemorySegment.ofArray(call.bytes()); // The next call takes the scratch memory.
        }
        reply(call, reply);
    }

    private static String describe(Throwable failure) {
        ServerEngine.LOG.log(System.Logger.Level.DEBUG, () -> "a handler threw " + Frame.printable(failure.toString()));
        return "the handler threw " + failure;
    }

    private void reply(ServerCall call, MemorySegment reply) {
        if (call.abandoned != null) {
            finish(call, call.abandoned);
            return;
        }
        if (reply.byteSize() > options.maxPayload()) {
            fail(call, Kind.TOO_LARGE, tooLarge("reply", reply.byteSize()));
            return;
        }
        int size = (int) reply.byteSize();
        if (size > Frame.LONGEST_BODY) {
            startLongReply(call, reply, size);
            return;
        }
        try {
            send(Frame.REPLY, 0, 0, size, call.id, reply);
        } catch (IllegalStateException | InternalError e) {
            onBadBuffer(call, e);
            return;
        }
        finish(call, null);
    }

    private void startLongReply(ServerCall call, MemorySegment reply, int size) {
        if (call.isCancelled()) { // Its timer may have gone by, and then nothing would take the reply back.
            fail(call, Kind.TIMED_OUT, "its deadline passed before its handler returned");
            return;
        }
        if (!reply.equals(call.payload) && !server.regions.holds(reply)) {
            if (memory + size > options.maxMemory()) {
                fail(call, Kind.OVERLOADED, "the server holds at most " + options.maxMemory() + " bytes for a client");
                return;
            }
            charge(call, size);
        }
        call.phase = Phase.REPLYING;
        call.beginTransfer(reply, size);
        call.exposure = server.regions.expose(channel, reply, Access.REMOTE_READ);
        if (call.exposure != null) {
            send(Frame.OFFER, 0, 0, size, call.id, Frame.encode(call.exposure.remote()));
        } else {
            send(Frame.REPLY, 0, 0, size, call.id, MemorySegment.NULL);
            startTransfer(call);
        }
    }

    private void onForget(ServerCall call) {
        if (call.phase == Phase.REPLYING && call.exposure != null) {
            finish(call, null); // This is how a client says that it has read an offer.
        } else {
            abandon(call, Kind.CANCELLED);
        }
    }

    /** Drops a call. One whose handler is running keeps its place and its memory until that returns. */
    private void abandon(ServerCall call, Kind why) {
        if (call.abandoned == null) {
            call.abandoned = why;
        }
        if (call.phase != Phase.RUNNING) {
            finish(call, why);
        }
    }

    private void fail(ServerCall call, Kind kind, String why) {
        if (call.abandoned == null) {
            sendError(call.id, kind, call.phase != Phase.RECEIVING, why);
        }
        finish(call, Objects.requireNonNullElse(call.abandoned, kind));
    }

    private void finish(ServerCall call, @Nullable Kind error) {
        server.counters.onFinished(call.listed ? loop.nanoTime() - call.started : call.route.lastNanos, error);
        if (call.phase == Phase.REPLYING) {
            stopTransfer(call);
        }
        call.release();
        if (call.listed) {
            calls.remove(call.id);
            charge(call, -call.charged);
            leaveIfIdle();
        }
    }

    /** Says goodbye for a closing server, or gives up an ended session's place, once no call is left. */
    void leaveIfIdle() {
        if (!calls.isEmpty()) {
            return;
        }
        if (hasEnded()) {
            server.remove(this);
        } else if (server.isClosing() && !greeted) {
            end(Reason.CLOSED, "the server is closing");
        } else if (server.isClosing() && isOpen()) {
            send(Frame.GOODBYE, 0);
            close();
        }
    }

    void onTimer(long now) {
        if (!greeted && now - greetingDeadline >= 0) {
            end(Reason.TIMED_OUT, "it sent no rpc greeting in time");
        } else if (!greeted) {
            loop.wakeAt(greetingDeadline);
        }
        for (ServerCall call : List.copyOf(calls.values())) {
            if (now - call.deadline < LINGER_NANOS) {
                loop.wakeAt(call.deadline + LINGER_NANOS);
            } else if (call.phase != Phase.RUNNING) {
                fail(call, Kind.TIMED_OUT, "its deadline passed while its payload was on the way");
            }
        }
        checkProgress(now);
    }

    /**
     * Drops the requests of a client that has stopped sending them, because their deadlines may be days away. A client's
     * payloads take turns, so a frame's worth of any of them is progress for all. A remote write shows no progress here.
     */
    private void checkProgress(long now) {
        boolean due = now - nextProgressCheck >= 0;
        boolean moved = bytesSinceProgress >= Frame.LONGEST_BODY;
        if (due) {
            nextProgressCheck = now + PROGRESS_CHECK_NANOS;
            bytesSinceProgress = moved ? 0 : bytesSinceProgress;
        }
        for (ServerCall call : List.copyOf(calls.values())) {
            if (call.phase != Phase.RECEIVING || call.exposure != null) {
                continue;
            }
            if (due) {
                call.stalledChecks = moved ? 0 : call.stalledChecks + 1;
            }
            if (call.stalledChecks > MOST_STALLED_CHECKS) {
                fail(call, Kind.TIMED_OUT, "its payload made no progress for " + MOST_STALLED_CHECKS + " s");
            } else {
                loop.wakeAt(nextProgressCheck);
            }
        }
    }

    @Override
    public void onSent(Call call) {
        finish((ServerCall) call, null);
    }

    @Override
    public void onBadBuffer(Call call, Throwable cause) {
        fail((ServerCall) call, Kind.BAD_BUFFER, "the handler's memory was freed, or the file that it maps truncated");
    }

    @Override
    public void onEnded(@Nullable FabricException failure) {
        if (failure != null) {
            boolean refused = failure.reason() == Reason.PROTOCOL || failure.reason() == Reason.ACCESS_DENIED;
            ServerEngine.LOG.log(
                    refused ? System.Logger.Level.WARNING : System.Logger.Level.DEBUG, failure::getMessage);
        }
        for (ServerCall call : List.copyOf(calls.values())) {
            abandon(call, Kind.CONNECTION_LOST);
        }
        leaveIfIdle();
    }
}
