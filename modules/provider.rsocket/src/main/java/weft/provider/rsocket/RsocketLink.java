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
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.fabric.EndpointKind;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MappedLink;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;

/** One rsocket connection: it routes the device's events to the {@link Channel}, and judges how the stream ended. */
final class RsocketLink implements StreamLink, WorkHandler {
    // The peer's disconnect can overtake the acknowledgement of this side's last message.
    private static final long ACKNOWLEDGEMENT_GRACE_NANOS = 100_000_000;
    private static final String VANISHED = "it went away without closing the stream";

    private final Session session;
    private final Handshake handshake;
    private final Opening opening;
    // Messages can overtake the news that the connection is up. The receives posted bound their number.
    private final Queue<Integer> early = new ArrayDeque<>(1);
    private @Nullable Resources resources;
    private @Nullable Channel channel;
    private @Nullable MappedLink mapped;
    private @Nullable Break broken;
    private Host.@Nullable Timer keepalive;
    private boolean established;
    private boolean flowing;
    private boolean drained;

    /** How a link begins: by connecting, or by accepting. */
    interface Opening {
        void begin(Handshake handshake) throws IOException;
    }

    private record Break(Status status, String detail) {}

    RsocketLink(Session session, byte[] privateData, Opening opening) {
        this.session = session;
        this.opening = opening;
        this.handshake = new Handshake(session, this, privateData);
    }

    @Override
    public void start() throws IOException {
        opening.begin(handshake);
    }

    Resources prepare(ConnectionId id) throws DeviceException {
        Resources created = Resources.create(session, id, this);
        resources = created;
        created.postReceives();
        created.sendQueue.flush();
        return created;
    }

    boolean knowsPeer() {
        return channel != null;
    }

    void onPeerKnown(ConnectionData peer) {
        channel = new Channel(resources(), peer);
    }

    void onEstablished() {
        if (established) {
            return;
        }
        established = true;
        flowing = broken == null;
        session.established();
        scheduleKeepalive();
        while (!early.isEmpty() && !session.isOver()) {
            onMessage(early.remove());
        }
        if (broken != null) {
            judgeSoon();
        }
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
        if (!established) {
            if (channel == null) {
                early.add(message);
                return;
            }
            onEstablished(); // The peer would not write unless it had the reply.
        }
        try {
            channel().onMessage(message);
            if (Messages.operation(message) == Messages.CONTROL) {
                onControl(Messages.value(message));
            }
        } catch (ProtocolException e) {
            session.fail(e);
        }
        if (Messages.operation(message) == Messages.DATA) {
            session.onInput();
        } else {
            session.wake();
        }
    }

    private void onControl(int value) {
        OversizedMessage refused = channel().oversize.onControl(value);
        if (refused != null && session.options().kind() == EndpointKind.MESSAGE) {
            session.fail(Reason.MESSAGE_TOO_LONG, refused.forSender());
        } else {
            judge();
        }
    }

    @Override
    public void onSent(long id) {
        channel().ending.onCompleted(resources().sendQueue.onCompleted(id), true);
        judge();
        session.wake();
    }

    @Override
    public void onSendFailed(long id, Status status) {
        channel().ending.onCompleted(resources().sendQueue.onCompleted(id), false);
        onBroken(status, "");
        judge();
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        onBroken(status == Status.LOCAL_LENGTH ? Status.PROTOCOL : status, "");
    }

    @Override
    public void onBroken(Status status, String detail) {
        boolean first = broken == null;
        if (broken == null || (broken.status() == Status.FLUSHED && status != Status.FLUSHED)) {
            broken = new Break(status, detail);
        }
        flowing = false;
        // A connector that has had no reply waits for the identifier's event, which knows why.
        if (first && channel != null) {
            judgeSoon();
        }
    }

    void onDisconnected() {
        if (broken == null || broken.status() == Status.FLUSHED) {
            broken = new Break(Status.PEER_GONE, VANISHED);
        }
        flowing = false;
        drainAndJudge();
    }

    /** A disconnect message may lie behind the failure, and a work handler cannot poll for it. */
    private void judgeSoon() {
        session.host().execute(() -> session.locked(this::drainAndJudge));
    }

    private void drainAndJudge() {
        session.drain();
        drained = true;
        judge();
        if (!session.isOver()) {
            session.after(ACKNOWLEDGEMENT_GRACE_NANOS, () -> {
                resources().pair.fail();
                resources().pair.flush();
            });
        }
    }

    private void judge() {
        if (channel != null && channel.ending.isOverInOrder()) {
            session.ended();
        } else if (drained && broken != null && (channel == null || !channel.ending.awaitsCompletion())) {
            session.fail(broken.status(), broken.detail());
        }
    }

    private void scheduleKeepalive() {
        Duration period = session.settings().get(RsocketSettings.KEEPALIVE);
        if (period.isPositive()) {
            keepalive = session.after(period.toNanos(), () -> {
                if (flowing && !channel().ending.isClosing()) {
                    channel().sendKeepalive();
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
        if (flowing) {
            channel().flush();
        }
    }

    @Override
    public int write(MemorySegment source, long offset, int length) {
        return flowing ? channel().write(source, offset, length) : 0;
    }

    @Override
    public boolean writable() {
        return flowing && channel().writable();
    }

    @Override
    public int read(MemorySegment target, long offset, int length) {
        int count = peek(target, offset, length);
        if (count > 0) {
            resources().ring.consume(count);
        }
        return count;
    }

    @Override
    public int peek(MemorySegment target, long offset, int length) {
        return resources == null ? 0 : resources.ring.peek(target, offset, length);
    }

    @Override
    public void skipAll() {
        if (resources != null) {
            resources.ring.consume(resources.ring.available());
        }
    }

    @Override
    public int available() {
        return resources == null ? 0 : resources.ring.available();
    }

    @Override
    public boolean inputEnded() {
        return channel != null && channel.ending.isInputEnded();
    }

    @Override
    public void shutdownOutput() {
        channel().ending.shutOutput();
        channel().markChores();
        flush();
    }

    @Override
    public void shutdownInput() {
        channel().ending.shutInput();
        channel().markChores();
        flush();
    }

    @Override
    public void close() {
        channel().ending.shutInput();
        shutdownOutput();
    }

    @Override
    public boolean report(OversizedMessage message) {
        channel().oversize.schedule(message);
        channel().markChores();
        flush();
        return true;
    }

    @Override
    public MappedLink mapped() {
        if (mapped == null) {
            mapped = new MappedWriter(session.regions(), resources().adapter, channel(), () -> flowing);
        }
        return mapped;
    }

    @Override
    public void release() {
        flowing = false;
        if (keepalive != null) {
            keepalive.cancel();
        }
        if (resources != null) {
            resources.release();
        }
        handshake.close();
    }

    @Override
    public void discard() {
        if (resources != null) {
            resources.discard();
        }
    }

    @Override
    public @Nullable String state() {
        return channel == null ? null : channel.ending.state();
    }

    @Override
    public void describe(Map<String, String> details) {
        if (channel != null) {
            channel.describe(details);
        }
    }

    private Resources resources() {
        return Objects.requireNonNull(resources);
    }

    private Channel channel() {
        return Objects.requireNonNull(channel);
    }
}
