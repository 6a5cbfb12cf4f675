package weft.provider.rsocket;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.FrameRing;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.provider.rsocket.stream.RsocketStream;
import weft.provider.rsocket.stream.StreamResources;
import weft.provider.rsocket.stream.StreamSizes;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketMessages;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;
import weft.provider.support.ring.RingStream;

/** One rsocket connection: it routes the device's events to the {@link RsocketStream}, and decides how the stream ended. */
final class RsocketLink implements StreamLink, MappedWrites, WorkHandler {
    // The peer's disconnect can overtake the acknowledgement of this side's last message.
    private static final long ACKNOWLEDGEMENT_GRACE_NANOS = 100_000_000;
    // On iWARP a Weft peer disconnects as soon as it has everything, but librdmacm only when its program closes.
    private static final long LINGER_NANOS = 5_000_000_000L;
    private static final String VANISHED = "it went away without closing the stream";

    private final Session session;
    private final RsocketHandshake handshake;
    private final Opening opening;
    // Messages can overtake the event that the connection is established. The posted receives bound their number.
    private final Queue<Integer> early = new ArrayDeque<>(1);
    private @Nullable StreamResources resources;
    private @Nullable RsocketStream stream;
    // A frame ring carries the bytes if both sides have one. The control messages stay on the queue pair, behind them.

    private @Nullable RingStream framed;
    private @Nullable PairError broken;
    private Host.Timer keepalive = () -> {};
    private Host.@Nullable Timer linger;
    private Phase phase = Phase.CONNECTING;
    private boolean drained;

    private enum Phase {
        CONNECTING,
        /** The connection is established, and its queue pair takes posts. */
        OPEN,
        /** The connection was established, and has since broken or been released. */
        STOPPED
    }

    /** How a link begins: by connecting, or by accepting. */
    interface Opening {
        void begin(RsocketHandshake handshake) throws IOException;
    }

    private record PairError(Status status, String detail) {}

    RsocketLink(Session session, byte[] privateData, Opening opening) {
        this.session = session;
        this.opening = opening;
        this.handshake = new RsocketHandshake(session, this, privateData);
    }

    @Override
    public void start() throws IOException {
        opening.begin(handshake);
    }

    StreamResources prepare(ConnectionId id) throws DeviceException {
        Adapter adapter = id.adapter();
        StreamSizes sizes = RsocketSettings.sizes(session.settings(), adapter.limits(), adapter.isMemoryScarce());
        StreamResources created = StreamResources.create(
                id, sizes, session.regions().domain(adapter), session.queue().workQueue(adapter), this);
        resources = created;
        if (RsocketSettings.allowsFrames(session.settings())) {
            created.pair.offerFrames();
        }
        created.postReceives();
        created.sendQueue.flush();
        return created;
    }

    boolean knowsPeer() {
        return stream != null;
    }

    void onPeerKnown(ConnectionData peer) {
        stream = new RsocketStream(resources(), peer);
    }

    void onEstablished() {
        if (phase != Phase.CONNECTING) {
            return;
        }
        phase = broken == null ? Phase.OPEN : Phase.STOPPED;
        FrameRing frames = resources().pair.openFrames();
        framed = frames == null
                ? null
                : new RingStream(frames, () -> session.fail(Reason.PROTOCOL, "the peer wrote an empty frame"));
        session.established();
        scheduleKeepalive();
        while (!early.isEmpty() && !session.isOver()) {
            onMessage(early.remove());
        }
        if (broken != null) {
            checkTerminationLater();
        }
    }

    @Override
    public void onFrameArrived() {
        session.onInput();
    }

    @Override
    public void onFrameRoom() {
        session.wake();
    }

    @Override
    public @Nullable RingStream ring() {
        return framed;
    }

    @Override
    public void onImmediate(long id, int length, int immediate, boolean written) {
        onMessage(immediate);
    }

    @Override
    public void onReceived(long id, int length) {
        if (length == Integer.BYTES && !resources().adapter.limits().immediateData()) {
            onMessage(resources().noticeIn(id));
        } else {
            session.fail(Reason.PROTOCOL, "the peer sent a message of " + length + " bytes, which rsocket never does");
        }
    }

    private void onMessage(int message) {
        if (phase == Phase.CONNECTING) {
            if (stream == null) {
                early.add(message);
                return;
            }
            onEstablished(); // The peer would not write unless it had the reply.
        }
        try {
            stream().onMessage(message);
            if (RsocketMessages.operation(message) == RsocketMessages.CONTROL) {
                onControl(RsocketMessages.value(message));
            }
        } catch (ProtocolException e) {
            session.fail(e);
        }
        if (RsocketMessages.operation(message) == RsocketMessages.DATA) {
            session.onInput();
        } else {
            session.wake();
        }
    }

    private void onControl(int value) {
        OversizedMessage refused = stream().oversize.onControl(value);
        if (refused != null && session.options().kind() == EndpointKind.MESSAGE) {
            session.fail(Reason.MESSAGE_TOO_LONG, refused.forSender());
        } else {
            checkTermination();
        }
    }

    @Override
    public void onSent(long id) {
        stream().shutdown.onCompleted(resources().sendQueue.onCompleted(id), true);
        checkTermination();
        session.wake();
    }

    @Override
    public void onSendFailed(long id, Status status) {
        stream().shutdown.onCompleted(resources().sendQueue.onCompleted(id), false);
        onBroken(status, "");
        checkTermination();
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        onBroken(status == Status.LOCAL_LENGTH ? Status.PROTOCOL : status, "");
    }

    @Override
    public void onBroken(Status status, String detail) {
        boolean first = broken == null;
        if (broken == null || (broken.status() == Status.FLUSHED && status != Status.FLUSHED)) {
            broken = new PairError(status, detail);
        }
        stopPosting();
        // A connector without a reply waits for the connection identifier's event, which gives the reason.
        if (first && stream != null) {
            checkTerminationLater();
        }
    }

    void onDisconnected() {
        if (broken == null || broken.status() == Status.FLUSHED) {
            broken = new PairError(Status.PEER_GONE, VANISHED);
        }
        stopPosting();
        drainAndCheck();
    }

    private void stopPosting() {
        phase = phase == Phase.OPEN ? Phase.STOPPED : phase;
    }

    /** The peer's disconnect message may be queued behind the failure, and a work handler must not poll for it. */
    private void checkTerminationLater() {
        session.host().execute(() -> session.locked(this::drainAndCheck));
    }

    private void drainAndCheck() {
        session.drain();
        drained = true;
        checkTermination();
        if (!session.isOver()) {
            session.after(ACKNOWLEDGEMENT_GRACE_NANOS, () -> {
                resources().pair.fail();
                resources().pair.flush();
            });
        }
    }

    private void checkTermination() {
        if (stream != null && stream.shutdown.isOverInOrder()) {
            if (drained || !stream.shutdown.awaitsPeer()) {
                session.ended();
            } else if (linger == null) {
                linger = session.after(LINGER_NANOS, session::ended);
            }
        } else if (drained && broken != null && (stream == null || !stream.shutdown.awaitsCompletion())) {
            session.fail(broken.status(), broken.detail());
        }
    }

    private void scheduleKeepalive() {
        Duration period = session.settings().get(RsocketSettings.KEEPALIVE);
        if (period.isPositive()) {
            keepalive = session.after(period.toNanos(), () -> {
                if (phase == Phase.OPEN && !stream().shutdown.isClosing()) {
                    stream().sendKeepalive();
                    scheduleKeepalive();
                }
            });
        }
    }

    @Override
    public void pump() {
        flush();
    }

    @Override
    public void flush() {
        if (phase == Phase.OPEN) {
            stream().flush();
        }
    }

    @Override
    public int write(MemorySegment source, long offset, int length) {
        if (phase != Phase.OPEN) {
            return 0;
        }
        return framed != null ? framed.write(source, offset, length) : stream().write(source, offset, length);
    }

    @Override
    public boolean writable() {
        return phase == Phase.OPEN
                && (framed != null ? framed.writable() : stream().writable());
    }

    @Override
    public int read(MemorySegment target, long offset, int length) {
        if (framed != null) {
            return framed.read(target, offset, length);
        }
        int count = peek(target, offset, length);
        if (count > 0) {
            resources().ring.consume(count);
        }
        return count;
    }

    @Override
    public int peek(MemorySegment target, long offset, int length) {
        if (framed != null) {
            return framed.peek(target, offset, length);
        }
        return resources == null ? 0 : resources.ring.peek(target, offset, length);
    }

    @Override
    public void skipAll() {
        if (framed != null) {
            framed.skipAll();
        } else if (resources != null) {
            resources.ring.consume(resources.ring.available());
        }
    }

    @Override
    public int available() {
        if (framed != null) {
            return framed.available();
        }
        return resources == null ? 0 : resources.ring.available();
    }

    @Override
    public boolean readable() {
        return framed != null ? framed.readable() : available() > 0;
    }

    @Override
    public boolean inputEnded() {
        return stream != null && stream.shutdown.isInputEnded();
    }

    @Override
    public void shutdownOutput() {
        stream().shutdown.shutOutput();
        stream().markControlDue();
        flush();
    }

    @Override
    public void shutdownInput() {
        stream().shutdown.shutInput();
        stream().markControlDue();
        flush();
    }

    @Override
    public void close() {
        stream().shutdown.shutInput();
        shutdownOutput();
    }

    @Override
    public boolean report(OversizedMessage message) {
        stream().oversize.schedule(message);
        stream().markControlDue();
        flush();
        return true;
    }

    @Override
    public MappedWrites mapped() {
        return this;
    }

    @Override
    public void map(Region region, long offset) throws FabricException {
        MemoryRegion memory;
        try {
            memory = session.regions().on(resources().adapter, region);
        } catch (DeviceException e) {
            throw Failures.cannot("map a region", e);
        }
        long size = region.segment().byteSize();
        if (!session.regions().access(region).contains(Access.REMOTE_WRITE) || size > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("a mapped region needs Access.REMOTE_WRITE, and less than 2 GiB");
        }
        stream().mappings.offer(offset, new RemoteSpan(memory.address(), memory.remoteKey(), (int) size));
        stream().markControlDue();
    }

    @Override
    public void unmap(long offset) {
        stream().mappings.withdraw(offset);
    }

    @Override
    public int write(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException {
        return phase == Phase.OPEN ? stream().writeMapped(source, offset, length, mappedOffset) : 0;
    }

    @Override
    public void release() {
        stopPosting();
        keepalive.cancel();
        if (linger != null) {
            linger.cancel();
        }
        if (resources != null) {
            resources.release();
        }
        handshake.close();
    }

    @Override
    public void discard() {
        if (framed != null) {
            framed.frames().close();
        }
        if (resources != null) {
            resources.discard();
        }
    }

    @Override
    public @Nullable String state() {
        return stream == null ? null : stream.shutdown.state();
    }

    @Override
    public void describe(Map<String, String> details) {
        if (stream != null) {
            stream.describe(details);
        }
        if (framed != null && session.options().kind() == EndpointKind.STREAM) {
            framed.describe(details, session.sends().bytes());
        }
    }

    private StreamResources resources() {
        return Objects.requireNonNull(resources);
    }

    private RsocketStream stream() {
        return Objects.requireNonNull(stream);
    }
}
