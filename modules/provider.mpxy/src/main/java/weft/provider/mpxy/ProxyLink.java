package weft.provider.mpxy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;
import weft.provider.support.reliable.ReliableMessages;

/** The client's side of a connection. The daemon connects and disconnects; data uses a reliable queue pair. */
final class ProxyLink implements MessageLink, Proxy.Handler {
    private final Session session;
    private final Proxy proxy;
    private final InetSocketAddress remote;
    private final @Nullable MixEvent request;
    private final byte[] privateData;
    private @Nullable ReliableMessages data;
    private @Nullable String state;
    private int connection;
    private boolean closing;
    private boolean sentClosing;
    private boolean peerClosing;

    /** {@code request} is null for an outgoing connection. */
    ProxyLink(Session session, Proxy proxy, InetSocketAddress remote, @Nullable MixEvent request, byte[] privateData) {
        this.session = session;
        this.proxy = proxy;
        this.remote = remote;
        this.request = request;
        this.privateData = privateData;
    }

    @Override
    public void start() throws IOException {
        if (request == null) {
            state = "LOOKING_UP";
            connection = proxy.lookUp(session.device().name(), remote, this);
            return;
        }
        connection = request.connection();
        if (!proxy.handOver(connection, this)) {
            throw new FabricException(Reason.CONNECTION_LOST, "the request has been withdrawn");
        }
        state = "RTU_PENDING";
        offer(MixOp.CM_ACCEPT, Mcm.Op.REP, request.local());
    }

    private void offer(MixOp op, Mcm.Op datagram, InetSocketAddress local) throws IOException {
        session.routed(local);
        data = new ReliableMessages(session, session.device().adapter(local.getAddress()));
        say(op, Mcm.of(datagram, session.options().kind() == EndpointKind.STREAM, privateData));
    }

    private void say(MixOp op, Mcm content) throws DeviceException {
        proxy.call(Mix.onConnection(op, connection, pair().id, content));
    }

    @Override
    public void onEvent(MixEvent event) {
        session.locked(() -> take(event));
    }

    private void take(MixEvent event) throws IOException {
        Mcm content = event.content();
        if (event.op() == MixOp.CM_DISC && CloseReason.of(content) == CloseReason.TOO_LONG && data != null) {
            pair().attend();
            data.onPeerRefused(CloseReason.number(content), CloseReason.room(content));
        } else if (event.isLast()) {
            drain();
        }
        if (session.isOver()) {
            return;
        }
        switch (event.op()) {
            case LOOK_UP -> {
                state = "REP_PENDING";
                offer(MixOp.CM_REQ, Mcm.Op.REQ, event.local());
            }
            case CM_REP -> {
                session.peerData(content.data());
                say(MixOp.CM_RTU, Mcm.of(Mcm.Op.RTU));
                onConnected();
            }
            case CM_RTU -> onConnected();
            case CM_REJECT_USER -> {
                session.peerData(content.data());
                session.fail(Reason.REJECTED, "the peer rejected the request");
            }
            case CM_DISC, CM_REJECT -> onCloseReason(content);
            default -> session.fail(event.status().reason, event.text());
        }
    }

    private void onConnected() {
        state = null;
        data().start();
    }

    private void onCloseReason(Mcm content) {
        CloseReason cause = CloseReason.of(content);
        if (content.op() == Mcm.Op.CLOSING) {
            peerClosing = true;
            data().onPeerClosing(CloseReason.number(content));
        } else if (cause == CloseReason.IN_ORDER && content.op() == Mcm.Op.DREQ && data != null) {
            data.onPeerTook(CloseReason.number(content));
            session.ended();
        } else {
            session.fail(cause.reason, cause.why);
        }
    }

    @Override
    public void onDaemonLost(String why) {
        session.locked(() -> {
            drain();
            session.fail(Reason.DEVICE_FAILED, why);
        });
    }

    /** Delivers completions before the end is reported, since they may carry data or a more precise cause. */
    private void drain() {
        if (data != null) {
            pair().attend();
            data.drain();
        }
    }

    @Override
    public void pump() {
        if (data == null) {
            return;
        }
        data.pump();
        if (!closing || session.isOver()) {
            return;
        }
        // A peer that is closing takes nothing more, so waiting for its receives would be in vain.
        if (peerClosing || (data.confirm() && session.sends().isEmpty())) {
            proxy.end(MixOp.CM_DISC, connection, CloseReason.farewell(data.taken()));
            session.ended();
        } else if (!sentClosing) {
            sentClosing = true;
            proxy.tell(Mix.onConnection(MixOp.CM_DISC, connection, 0, CloseReason.closing(data.longestUndelivered())));
        }
    }

    @Override
    public void flush() {
        data().flush();
    }

    @Override
    public boolean prefersRegions() {
        return true;
    }

    @Override
    public RemoteRegion expose(Region region) throws IOException {
        return data().expose(region);
    }

    @Override
    public void close() {
        closing = true;
        session.wake();
    }

    @Override
    public void release() {
        OversizedMessage oversized = data == null ? null : data.oversized();
        Mcm cause = oversized == null
                ? CloseReason.ABORTED.in(Mcm.Op.DREQ)
                : CloseReason.tooLong(data().taken(), oversized.room());
        proxy.end(MixOp.CM_DISC, connection, cause);
        if (data != null) {
            data.release();
        }
    }

    @Override
    public @Nullable String state() {
        return state;
    }

    private ReliableMessages data() {
        return Objects.requireNonNull(data);
    }

    private ProxyPair pair() {
        return (ProxyPair) data().pair();
    }
}
