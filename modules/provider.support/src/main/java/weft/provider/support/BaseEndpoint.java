package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Device;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** An endpoint's life: its links, its states, and closing. Its subclasses move the data. */
abstract sealed class BaseEndpoint extends QueueMember implements Endpoint permits PostingEndpoint {
    static final long NOT_HELD_UP = Long.MIN_VALUE;

    final FabricCore fabric;
    final ProgressQueue queue;
    final EndpointOptions options;
    final Settings settings;
    final Operations sends;
    final Operations receives;

    private final long id;
    private final Deadlines deadlines = new Deadlines(this);
    private volatile EndpointState state = EndpointState.CONNECTING;
    private volatile @Nullable FabricException failure;
    private volatile @Nullable Address local;
    private volatile Address remote;
    private byte[] peerData = new byte[0];
    private @Nullable Dialler dialler;
    private @Nullable Session session;
    private @Nullable Link link;
    private boolean established;
    private boolean over;
    private boolean closed;
    private boolean detached;
    private boolean aborted;
    private boolean lossUntold;

    BaseEndpoint(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        this.fabric = fabric;
        this.queue = queue;
        this.options = options;
        this.remote = remote;
        this.id = fabric.nextId();
        this.settings = fabric.settings(options);
        this.sends = new Operations(queue.sink(), id, settings.get(CoreSettings.SEND_DEPTH));
        this.receives = new Operations(queue.sink(), id, settings.get(CoreSettings.RECEIVE_DEPTH));
    }

    static BaseEndpoint create(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        if (options.sharedReceives() != null) {
            ReceivePool.of(options.sharedReceives(), queue); // Misuse is the caller's to hear of, not the background's.
        }
        return options.kind() == EndpointKind.STREAM
                ? new StreamEndpoint(fabric, queue, options, remote)
                : new MessageEndpoint(fabric, queue, options, remote);
    }

    /** Makes the link, inside an adapter if it is of the other kind, and keeps it for the data path. */
    abstract Link adopt(Session newSession, Function<Session, Link> factory);

    /** Moves data between the link and the pending operations, in any state until the link is discarded. */
    abstract void transfer();

    /** Lets the link know of an orderly close, now or once the pending sends are with it. */
    abstract void beginClose();

    /** Whether the link is up and has not been released. */
    final boolean isUp() {
        return established && !over;
    }

    /** Whether the last link has been released. */
    final boolean isOver() {
        return over;
    }

    /** Whether new input needs no pump, because it just waits in the link for the program to read it. */
    boolean leavesInputUnread() {
        return false;
    }

    /** Whether the program has closed or aborted it. */
    final boolean isClosed() {
        return closed;
    }

    final boolean wasEstablished() {
        return established;
    }

    /** For the calls that cannot wait for the connection. */
    final void requireUp() throws FabricException {
        if (closed) {
            throw closedHere();
        }
        if (over) {
            throw Failures.rethrown(whyNoMoreSends());
        }
        if (!established) {
            throw new IllegalStateException("the endpoint is still connecting; await that first");
        }
    }

    final void connect(DeviceChoice devices) throws FabricException {
        queue.enter();
        try {
            queue.attach(this);
            dialler = new Dialler(this, devices, deadlines);
            deadlines.limitConnecting();
            dialler.start();
        } finally {
            queue.exit();
        }
    }

    /** Returns false, having failed, if the queue is closed and the request therefore unanswered. */
    final boolean accept(Incoming incoming, byte[] privateData) {
        queue.enter();
        try {
            peerData = incoming.privateData();
            queue.attach(this);
            deadlines.limitConnecting();
            start(incoming.device(), newSession -> incoming.accept(newSession, privateData));
            return true;
        } catch (FabricException e) {
            end(Failures.cannot("accept " + remote, e));
            return false;
        } finally {
            queue.exit();
        }
    }

    /** Begins an attempt to connect or accept, which may have failed by the time this returns. */
    final Session start(Device device, Function<Session, Link> factory) {
        Session started = new Session(this, device);
        session = started;
        link = null;
        started.attempt(() -> {
            Link made = adopt(started, factory);
            link = made;
            made.start();
        });
        return started;
    }

    /** Forgets a failed attempt, and leaves the pending operations as new for the next. */
    final void dropLink() {
        releaseLink();
        discardLink();
        sends.rewind();
        receives.rewind();
    }

    private long progress() {
        return sends.progress() + (session == null ? 0 : session.sends().progress());
    }

    /** Changes whenever the program gets rid of anything that could be held up. May be read, stale, without the lock. */
    long taken() {
        return sends.added();
    }

    /** Whether the link keeps the program's data waiting. */
    boolean isHeldUp() {
        return !sends.isEmpty();
    }

    /** How far the link has got, or {@link #NOT_HELD_UP}. */
    final long heldUpAt() {
        return !over && isHeldUp() ? progress() : NOT_HELD_UP;
    }

    final void onRouted(InetSocketAddress address) {
        local = fabric.address(Objects.requireNonNull(session).device(), address);
    }

    final void onPeerData(byte[] privateData) {
        peerData = privateData;
    }

    final void onEstablished() {
        if (established) {
            return;
        }
        established = true;
        deadlines.cancel();
        remote = remote.withDevice(Objects.requireNonNull(session).device().name());
        fabric.counts().increment(dialler == null ? "connections_accepted" : "connections_made");
        queue.schedule(this);
        if (closed) {
            deadlines.limitClosing(this::progress);
            beginClose();
        } else {
            enterState(EndpointState.CONNECTED);
        }
    }

    final void onEnded() {
        onEstablished(); // A peer can accept, send and close before the news of the acceptance arrives.
        if (!over) {
            end(null);
        }
    }

    final void onFailed(Reason reason, String why, @Nullable Throwable cause) {
        if (over) {
            return;
        }
        if (established) {
            end(new FabricException(reason, "connection with " + remote + " failed: " + why, cause));
        } else if (dialler != null && session != null) {
            dialler.onFailed(session.device(), reason, why, cause);
        } else {
            end(new FabricException(reason, "cannot accept " + remote + ": " + why, cause));
        }
    }

    /** A bad buffer, or a bug; either way it costs this connection and no more. */
    final void onUnchecked(RuntimeException e) {
        if (e instanceof BadBufferException bad) {
            FabricException cause = Failures.badBuffer(bad);
            onFailed(Reason.BAD_BUFFER, Failures.clause(cause), e);
            receives.finish(over && failure != null && failure.reason() == Reason.BAD_BUFFER ? failure : cause);
        } else {
            onFailed(Reason.DEVICE_FAILED, "an internal error occurred (" + e + "); please report it", e);
            receives.finish(failure);
            assert false : e;
        }
    }

    /** Releases the last link, for a cause or in order. */
    final void end(@Nullable FabricException cause) {
        over = true;
        deadlines.cancel();
        releaseLink();
        failure = cause;
        if (cause != null) {
            fabric.counts().increment("connections_failed");
            lossUntold = closed && !aborted && taken() > 0 && (fabric.isClosed() || cause.reason() == Reason.TIMED_OUT);
            if (lossUntold) {
                fabric.lostData().add(id, cause);
            }
            enterState(EndpointState.FAILED);
        } else if (!closed) {
            enterState(EndpointState.DISCONNECTED);
        }
        queue.schedule(this);
    }

    private void releaseLink() {
        if (session != null) {
            session.markOver();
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

    private void enterState(EndpointState next) {
        state = next;
        fabric.publish(this, next, failure);
    }

    @Override
    protected final void pump() {
        if (link != null) {
            try {
                transfer();
            } catch (RuntimeException e) {
                onUnchecked(e);
            }
        }
        if (over) {
            settle();
        }
    }

    /** Ends the operations that the released link has left, and leaves the fabric once the program has closed. */
    private void settle() {
        if (!sends.isSealed() || !sends.isEmpty()) {
            sends.finish(whyNoMoreSends());
        }
        if (closed && !detached) {
            detached = true;
            receives.finish(failure != null ? failure : closedHere());
            sends.seal(closedHere());
            receives.seal(closedHere());
            discardLink();
            if (failure == null) {
                enterState(EndpointState.CLOSED);
            }
            queue.detach(this);
        } else if (!receives.isEmpty()) {
            receives.finish(failure);
        }
    }

    final FabricException whyNoMoreSends() {
        FabricException cause = failure;
        return cause != null
                ? cause
                : new FabricException(Reason.PEER_CLOSED, "cannot send to " + remote + ": the peer has closed");
    }

    final FabricException closedHere() {
        return new FabricException(Reason.CLOSED, "the connection with " + remote + " has been closed on this side");
    }

    @Override
    public final void close() {
        queue.enter();
        try {
            if (closed) {
                return;
            }
            closed = true;
            queue.schedule(this);
            sends.seal(closedHere());
            receives.seal(closedHere());
            if (over) {
                return;
            }
            enterState(EndpointState.CLOSING);
            if (established) {
                deadlines.limitClosing(this::progress);
                beginClose();
            } else if (dialler != null && sends.isEmpty()) {
                end(null);
            }
        } finally {
            queue.exit();
        }
    }

    @Override
    public final void closeAndWait() throws FabricException {
        close();
        awaitState(_ -> detached);
        if (failure != null) {
            noteLossTold();
            throw Failures.rethrown(failure);
        }
    }

    private void noteLossTold() {
        queue.enter();
        try {
            if (lossUntold) {
                lossUntold = false;
                fabric.lostData().remove(id);
            }
        } finally {
            queue.exit();
        }
    }

    @Override
    public final long closingProgress() {
        return queue.inspect(this::progress);
    }

    @Override
    public final long closeTimeoutNanos() {
        return settings.get(CoreSettings.CLOSE_TIMEOUT).toNanos();
    }

    @Override
    public final void giveUp(Reason reason, String why) {
        queue.enter();
        try {
            if (!over) {
                end(new FabricException(reason, "connection with " + remote + " failed: " + why));
            }
        } finally {
            queue.exit();
        }
    }

    @Override
    public final void abort() {
        queue.enter();
        try {
            closed = true;
            aborted = true;
            queue.schedule(this);
            if (!over) {
                end(new FabricException(Reason.CLOSED, "the connection with " + remote + " was aborted on this side"));
            }
        } finally {
            queue.exit();
        }
    }

    @Override
    public final void awaitConnected() throws FabricException {
        awaitState(_ -> established || over);
        if (!established) {
            throw failure != null ? Failures.rethrown(failure) : closedHere();
        }
    }

    private void awaitState(Awaitable reached) throws FabricException {
        queue.enter();
        try {
            queue.awaitEvent(reached, 0, Long.MAX_VALUE);
        } finally {
            queue.exit();
        }
    }

    @Override
    public final void list(List<ConnectionInfo> lines) {
        queue.enter();
        try {
            Map<String, String> details = new LinkedHashMap<>();
            String own = link == null || over ? null : link.state();
            if (link != null) {
                link.describe(details);
            }
            lines.add(new ConnectionInfo(
                    id,
                    kind(),
                    dialler == null ? ConnectionInfo.Direction.INCOMING : ConnectionInfo.Direction.OUTGOING,
                    own != null ? own : state.name(),
                    local,
                    remote,
                    Collections.unmodifiableMap(details)));
        } finally {
            queue.exit();
        }
    }

    @Override
    public final boolean uses(MemorySegment memory) {
        queue.enter();
        try {
            return sends.uses(memory) || receives.uses(memory);
        } finally {
            queue.exit();
        }
    }

    @Override
    public final byte[] peerPrivateData() {
        queue.enter();
        try {
            return peerData.clone();
        } finally {
            queue.exit();
        }
    }

    @Override
    public final long id() {
        return id;
    }

    @Override
    public final EndpointKind kind() {
        return options.kind();
    }

    @Override
    public final EndpointState state() {
        return state;
    }

    @Override
    public final @Nullable FabricException failure() {
        return failure;
    }

    @Override
    public final @Nullable Address localAddress() {
        return local;
    }

    @Override
    public final Address remoteAddress() {
        return remote;
    }

    @Override
    public final String toString() {
        return kind() + " endpoint " + id + " with " + remote + ", " + state;
    }
}
