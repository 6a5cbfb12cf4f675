package weft.provider.support.endpoint;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Device;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Counters;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.Awaitable;
import weft.provider.support.progress.EndpointTraffic;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/**
 * An endpoint's state machine: it connects a link, follows it through the {@link EndpointPhase}s and releases it. Guarded by the
 * queue's lock, which the calls of the program and of the fabric take.
 */
public final class EndpointLifecycle extends QueueMember {
    static final long NOT_HELD_UP = Long.MIN_VALUE;

    private static final int DRAIN_ROUNDS = 4096;
    private static final long NOTICE_NANOS = 1_000_000_000;

    private final ProtocolContext context;
    private final ConnectionEvents events;
    private final LostData lostData;
    private final ProgressQueue queue;
    private final EndpointOptions options;
    private final Settings settings;
    private final long id;
    private final OperationQueue sends;
    private final OperationQueue receives;
    private final EndpointDeadlines deadlines;
    private final EndpointDataPath path;

    // These four are read without the lock.
    private volatile EndpointState state = EndpointState.CONNECTING;
    private volatile @Nullable FabricException failure;
    private volatile @Nullable Address local;
    private volatile Address remote;

    private EndpointPhase phase = EndpointPhase.CONNECTING;
    private boolean wasUp;
    private byte[] peerData = new byte[0];
    private @Nullable DeviceChoice devices;
    private @Nullable Attempt attempt;
    private @Nullable Link link;
    private @Nullable Reason fellBackFor;
    private @Nullable EndpointTraffic traffic;
    private Runnable onFailureTold = () -> {};

    EndpointLifecycle(
            ProtocolContext context,
            ConnectionEvents events,
            LostData lostData,
            ProgressQueue queue,
            EndpointOptions options,
            Address remote,
            Function<EndpointLifecycle, EndpointDataPath> paths) {
        this.context = context;
        this.events = events;
        this.lostData = lostData;
        this.queue = queue;
        this.options = options;
        this.remote = remote;
        this.id = context.members().nextId();
        this.settings = context.settings(options);
        this.sends = new OperationQueue(queue.sink(), id, settings.get(CoreSettings.SEND_DEPTH));
        this.receives = new OperationQueue(queue.sink(), id, settings.get(CoreSettings.RECEIVE_DEPTH));
        this.deadlines = new EndpointDeadlines(
                queue,
                options.timeout(),
                settings.get(CoreSettings.CLOSE_TIMEOUT),
                why -> fail(Reason.TIMED_OUT, why, null));
        this.path = paths.apply(this);
    }

    /** Tries each device in turn, until one answers. */
    public void connect(DeviceChoice choice) throws FabricException {
        queue.locked(() -> {
            queue.attach(this);
            devices = choice;
            deadlines.limitConnecting();
            if (choice.hasNext()) {
                tryNext(choice);
            } else {
                failToConnect(choice, Reason.UNREACHABLE, null);
            }
        });
    }

    /** Returns false, having failed, if the queue is closed and the request therefore unanswered. */
    public boolean accept(InboundConnection incoming, byte[] privateData) {
        queue.enter();
        try {
            peerData = incoming.privateData();
            queue.attach(this);
            deadlines.limitConnecting();
            start(incoming.device(), session -> incoming.accept(session, privateData));
            return true;
        } catch (FabricException e) {
            end(Failures.cannot("accept " + remote, e));
            return false;
        } finally {
            queue.exit();
        }
    }

    private void tryNext(DeviceChoice choice) {
        Attempt started = start(choice.next(), choice::connect);
        if (!started.over && !wasUp && choice.needsOwnDeadline()) {
            deadlines.limitAttempt(started);
        }
    }

    /** Begins an attempt to connect or accept, which may have failed by the time this returns. */
    private Attempt start(Device device, Function<Session, Link> factory) {
        Attempt started = new Attempt(device);
        attempt = started;
        started.run(() -> {
            Link made = path.adopt(started, factory);
            link = made;
            made.start();
        });
        return started;
    }

    private void onUp(Device device) {
        if (wasUp) {
            return;
        }
        wasUp = true;
        phase = phase.afterUp();
        path.onUp();
        deadlines.cancel();
        remote = remote.withDevice(device.name());
        startCounting(device.name());
        queue.schedule(this);
        if (phase == EndpointPhase.OPEN) {
            publish(EndpointState.CONNECTED);
        } else {
            deadlines.limitClosing(this::progress);
        }
    }

    private void startCounting(String device) {
        Counters counters = context.counters();
        counters.increment(devices == null ? "connections_accepted" : "connections_made", device);
        if (fellBackFor != null) {
            counters.onFallback(device, fellBackFor);
        }
        boolean hasMessages = options.kind() == EndpointKind.MESSAGE;
        traffic = new EndpointTraffic(id, remote, sends, receives, hasMessages, () -> state == EndpointState.CONNECTED);
        counters.traffic().add(traffic);
    }

    private void fail(Reason reason, String why, @Nullable Throwable cause) {
        DeviceChoice choice = devices;
        if (phase.isOver()) {
            return;
        }
        if (wasUp) {
            end(new FabricException(reason, "connection with " + remote + " failed: " + why, cause));
        } else if (choice == null || attempt == null) {
            end(new FabricException(reason, "cannot accept " + remote + ": " + why, cause));
        } else if (choice.onFailed(attempt.device, reason, why)) {
            fellBackFor = fellBackFor == null ? reason : fellBackFor;
            releaseLink();
            discardLink();
            sends.rewind();
            receives.rewind();
            tryNext(choice);
        } else {
            failToConnect(choice, choice.reason(reason), cause);
        }
    }

    private void failToConnect(DeviceChoice choice, Reason reason, @Nullable Throwable cause) {
        end(new FabricException(reason, "cannot connect to " + remote + ": " + choice.summary(), cause));
    }

    /** Fails this connection, and no other, for a bad buffer or a bug. */
    void onUnchecked(RuntimeException e) {
        if (e instanceof BadBufferException bad) {
            FabricException cause = Failures.badBuffer(bad);
            fail(Reason.BAD_BUFFER, Failures.clause(cause), e);
            receives.finish(
                    phase.isOver() && failure != null && failure.reason() == Reason.BAD_BUFFER ? failure : cause);
        } else {
            fail(Reason.DEVICE_FAILED, "an internal error occurred (" + e + "); please report it", e);
            receives.finish(failure);
            assert false : e;
        }
    }

    /** Records a failed receive that the program sees only as an end, even if the peer has closed in order since. */
    void onInputLost(FabricException cause) {
        if (failure == null && phase == EndpointPhase.ENDED) {
            failure = cause;
            publish(EndpointState.FAILED);
        }
    }

    /** Releases the last link, for a cause or in order. */
    private void end(@Nullable FabricException cause) {
        phase = phase.afterLinkEnd();
        deadlines.cancel();
        releaseLink();
        failure = cause;
        if (cause != null) {
            context.counters().increment("connections_failed", attempt == null ? "none" : attempt.device.name());
            if (phase.isClosed() && path.accepted() > 0) {
                onFailureTold = lostData.add(cause);
            }
            publish(EndpointState.FAILED);
        } else if (!phase.isClosed()) {
            publish(EndpointState.DISCONNECTED);
        }
        queue.schedule(this);
    }

    private void releaseLink() {
        if (attempt != null) {
            attempt.over = true;
            attempt.notice.cancel();
        }
        if (link != null) {
            link.release();
        }
    }

    private void discardLink() {
        if (link != null) {
            link.discard();
            link = null;
        }
    }

    private void publish(EndpointState next) {
        state = next;
        events.publish(path, next, failure);
    }

    @Override
    protected void pump() {
        if (phase.isClosed() && path.defersClose()) {
            return;
        }
        if (link != null) {
            try {
                path.transfer();
            } catch (RuntimeException e) {
                onUnchecked(e);
            }
        }
        if (phase.isOver() || phase.isClosed()) {
            path.onEnding();
        }
        if (phase.isOver()) {
            settle();
        }
    }

    /** Ends the operations that the released link has left, and leaves the fabric once the program has closed. */
    private void settle() {
        if (!sends.isSealed() || !sends.isEmpty()) {
            sends.finish(whyNoMoreSends());
        }
        if (phase == EndpointPhase.RELEASING) {
            phase = EndpointPhase.DETACHED;
            receives.finish(failure != null ? failure : closedHere());
            sends.seal(closedHere());
            receives.seal(closedHere());
            discardLink();
            if (failure == null) {
                publish(EndpointState.CLOSED);
            }
            if (traffic != null) {
                context.counters().traffic().retire(traffic);
            }
            queue.detach(this);
        } else if (!receives.isEmpty()) {
            receives.finish(failure);
        }
    }

    @Override
    public void close() {
        queue.locked(() -> {
            if (phase.isClosed()) {
                return;
            }
            phase = phase.afterClose();
            queue.schedule(this);
            sends.seal(closedHere());
            receives.seal(closedHere());
            if (phase.isOver()) {
                return;
            }
            publish(EndpointState.CLOSING);
            if (phase == EndpointPhase.DRAINING) {
                deadlines.limitClosing(this::progress);
            } else if (devices != null && sends.isEmpty()) {
                end(null);
            }
        });
    }

    /** Tells the link of the program's close, if that is due. The data path calls this when its sends allow. */
    void passOnClose() {
        if (phase == EndpointPhase.DRAINING) {
            phase = EndpointPhase.CLOSING;
            Objects.requireNonNull(link).close();
        }
    }

    void closeAndWait() throws FabricException {
        close();
        await(_ -> phase == EndpointPhase.DETACHED);
        if (failure != null) {
            onFailureTold.run();
            throw Failures.rethrown(failure);
        }
    }

    void abort() {
        queue.locked(() -> {
            phase = phase.afterClose();
            queue.schedule(this);
            if (!phase.isOver()) {
                end(new FabricException(Reason.CLOSED, "the connection with " + remote + " was aborted on this side"));
            }
            onFailureTold.run(); // A program that aborts means to drop what is left.
        });
    }

    @Override
    public void giveUp(Reason reason, String why) {
        queue.locked(() -> {
            if (!phase.isOver()) {
                end(new FabricException(reason, "connection with " + remote + " failed: " + why));
            }
        });
    }

    void awaitConnected() throws FabricException {
        await(_ -> wasUp || phase.isOver());
        if (!wasUp) {
            throw failure != null ? Failures.rethrown(failure) : closedHere();
        }
    }

    private void await(Awaitable reached) throws FabricException {
        queue.locked(() -> queue.awaitEvent(reached, 0, Long.MAX_VALUE));
    }

    /** Throws unless the connection is up, for the calls that cannot wait for it. */
    void requireUp() throws FabricException {
        if (phase.isClosed()) {
            throw closedHere();
        }
        if (phase.isOver()) {
            throw Failures.rethrown(whyNoMoreSends());
        }
        if (!wasUp) {
            throw new IllegalStateException("the endpoint is still connecting; await that first");
        }
    }

    FabricException whyNoMoreSends() {
        FabricException cause = failure;
        return cause != null
                ? cause
                : new FabricException(Reason.PEER_CLOSED, "cannot send to " + remote + ": the peer has closed");
    }

    FabricException closedHere() {
        return new FabricException(Reason.CLOSED, "the connection with " + remote + " has been closed on this side");
    }

    private long progress() {
        return sends.progress() + (attempt == null ? 0 : attempt.linkSends.progress());
    }

    @Override
    public long closingProgress() {
        return queue.inspect(this::progress);
    }

    @Override
    public long closeTimeoutNanos() {
        return deadlines.closeNanos();
    }

    /** See {@link EndpointDataPath#accepted}. */
    long accepted() {
        return path.accepted();
    }

    /** Returns how far the link has got while it keeps data waiting, or else {@link #NOT_HELD_UP}. Takes the lock. */
    long heldUpAt() {
        return queue.inspect(() -> !phase.isOver() && path.isHeldUp() ? progress() : NOT_HELD_UP);
    }

    @Override
    public void list(List<ConnectionInfo> lines) {
        queue.locked(() -> {
            Map<String, String> details = new LinkedHashMap<>();
            String own = link == null || phase.isOver() ? null : link.state();
            if (link != null) {
                link.describe(details);
            }
            if (fellBackFor != null) {
                details.put("fell_back", fellBackFor.name().toLowerCase(Locale.ROOT));
            }
            var direction = devices == null ? ConnectionInfo.Direction.INCOMING : ConnectionInfo.Direction.OUTGOING;
            String shown = own != null ? own : state.name();
            lines.add(new ConnectionInfo(
                    id, options.kind(), direction, shown, local, remote, Collections.unmodifiableMap(details)));
        });
    }

    @Override
    public void forEachBuffer(Consumer<MemorySegment> action) {
        queue.locked(() -> {
            sends.forEachBuffer(action);
            receives.forEachBuffer(action);
        });
    }

    byte[] peerPrivateData() {
        return queue.lockedGet(() -> peerData.clone());
    }

    public Endpoint endpoint() {
        return path;
    }

    EndpointPhase phase() {
        return phase;
    }

    long id() {
        return id;
    }

    EndpointOptions options() {
        return options;
    }

    ProgressQueue queue() {
        return queue;
    }

    OperationQueue sends() {
        return sends;
    }

    OperationQueue receives() {
        return receives;
    }

    public EndpointState state() {
        return state;
    }

    @Nullable
    FabricException failure() {
        return failure;
    }

    @Nullable
    Address localAddress() {
        return local;
    }

    Address remoteAddress() {
        return remote;
    }

    /** One attempt to connect or accept on one device. Once it is over, its link's reports are ignored. */
    private final class Attempt implements Session {
        private final Device device;
        private OperationQueue linkSends = sends;
        private OperationQueue linkReceives = receives;
        private @Nullable OversizedMessage oversized;
        private Host.Timer notice = () -> {};
        private boolean over;

        Attempt(Device device) {
            this.device = device;
        }

        /** Reports an oversized message that is still pending, and returns whether the attempt is over. */
        private boolean endsAlready() {
            if (!over && oversized != null) {
                EndpointLifecycle.this.fail(Reason.MESSAGE_TOO_LONG, oversized.forReceiver(), null);
            }
            return over;
        }

        @Override
        public Host host() {
            return context.host();
        }

        @Override
        public Counters counters() {
            return context.counters();
        }

        @Override
        public Regions regions() {
            return context.regions();
        }

        @Override
        public ProgressQueue queue() {
            return queue;
        }

        @Override
        public Device device() {
            return device;
        }

        @Override
        public EndpointOptions options() {
            return options;
        }

        @Override
        public Settings settings() {
            return settings;
        }

        @Override
        public long endpointId() {
            return id;
        }

        @Override
        public OperationQueue sends() {
            return linkSends;
        }

        @Override
        public OperationQueue receives() {
            return linkReceives;
        }

        @Override
        public void redirect(OperationQueue newSends, OperationQueue newReceives) {
            linkSends = newSends;
            linkReceives = newReceives;
        }

        @Override
        public boolean isOver() {
            return over;
        }

        @Override
        public boolean wasEstablished() {
            return wasUp;
        }

        @Override
        public boolean endedInOrder() {
            return phase.isOver() && failure == null;
        }

        @Override
        public void wake() {
            queue.schedule(EndpointLifecycle.this);
        }

        @Override
        public void onInput() {
            if (!path.takeInput()) {
                wake();
            }
        }

        @Override
        public void locked(Step step) {
            queue.locked(() -> run(step));
        }

        /** Runs a step for a caller that has the lock. Taking the lock again would run the pumps inside that caller. */
        private void run(Step step) {
            try {
                if (!over) {
                    wake();
                    step.run();
                }
            } catch (IOException e) {
                fail(e);
            } catch (RuntimeException e) {
                onUnchecked(e);
            }
        }

        @Override
        public void drain() {
            for (int round = 0; round < DRAIN_ROUNDS && !over && queue.pollDevices() > 0; round++) {
                queue.runPumps();
            }
        }

        @Override
        public void failAfterNotice(OversizedMessage message) {
            oversized = message;
            notice = after(NOTICE_NANOS, this::endsAlready);
        }

        @Override
        public void routed(InetSocketAddress address) {
            local = context.addresses().address(device, address);
        }

        @Override
        public void peerData(byte[] privateData) {
            peerData = privateData;
        }

        @Override
        public void established() {
            if (!over) {
                onUp(device);
            }
        }

        @Override
        public void ended() {
            established(); // A peer can accept, send and close before the news of the acceptance arrives.
            if (!endsAlready()) {
                end(null);
            }
        }

        @Override
        public void fail(Reason reason, String why) {
            if (!endsAlready()) {
                EndpointLifecycle.this.fail(reason, why, null);
            }
        }

        @Override
        public void fail(IOException cause) {
            if (!endsAlready()) {
                EndpointLifecycle.this.fail(Failures.reason(cause), Failures.clause(cause), cause);
            }
        }
    }
}
