package weft.provider.mpxy.connection;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Limits;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.queue.DaemonQueuePair;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.runtime.DaemonTimer;
import weft.provider.mpxy.runtime.McmRetries;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.support.common.Failures;

/**
 * One connection's MCM state machine. Input that a state does not expect is counted and dropped. The client may leave,
 * or even close, before the peer has confirmed the end; the quota charge and the row in the lists stay until then.
 */
final class McmConnection implements McmExchange.Receiver, DaemonQueuePair.Attachment {
    private static final int MOST_READS = 16;
    private static final int TRANSPORT_RETRIES = 7;
    private static final Mcm NO_CONTENT = Mcm.of(Mcm.Op.RTU);

    enum State {
        LOOKING_UP,
        FOUND,
        REP_PENDING,
        REP_RCV,
        ACCEPTING,
        RTU_PENDING,
        CONNECTED,
        DISC_PENDING,
        DISCONNECTED
    }

    final int id;

    private final McmManager manager;
    private final DaemonRuntime runtime;
    private final DaemonTimer timer;
    private final int clientId;
    private final Account account;
    private final InetSocketAddress remote;
    private InetSocketAddress local = new InetSocketAddress(0);
    private @Nullable ClientConnections client;
    private @Nullable DaemonQueuePair pair;
    private State state = State.LOOKING_UP;
    private @Nullable LookupSocket lookup;
    private @Nullable Path path;
    private Mcm received = NO_CONTENT;
    private Mcm sent = NO_CONTENT;
    private Runnable onAnswered = () -> {};
    private boolean lookupEnded;
    private boolean sentClosing;
    private boolean peerClosing;

    /** The route to the peer's daemon. */
    private record Path(McmExchange exchange, McmExchange.Key key) {}

    /** Throws if the connection would exceed the client's quota. */
    McmConnection(McmManager manager, ClientConnections client, InetSocketAddress remote) throws DeviceException {
        client.account.charge(Cost.SOCKET);
        this.manager = manager;
        this.runtime = manager.runtime;
        this.client = client;
        this.clientId = client.id;
        this.account = client.account;
        this.remote = remote;
        this.id = runtime.nextId();
        this.timer = new DaemonTimer(runtime);
        client.connections.put(id, this);
    }

    void own(LookupSocket socket) {
        lookup = socket;
    }

    /** The look-up has returned the address of the peer's daemon. */
    void onFound(McmExchange exchange, McmExchange.Key key, InetSocketAddress ownAddress) {
        route(exchange, key, ownAddress, State.FOUND);
        tell(MixOp.LOOK_UP, NO_CONTENT);
    }

    /** Begins as an incoming request. {@code answered} runs when the request no longer waits for the client. */
    void onRequest(
            McmExchange exchange, McmExchange.Key key, InetSocketAddress ownAddress, Mcm request, Runnable answered) {
        received = request;
        route(exchange, key, ownAddress, State.ACCEPTING);
        onAnswered = answered;
        awaitClient();
        tell(MixOp.CM_REQ, MixStatus.EFAULT, exchange.port.device, request);
    }

    private void route(McmExchange exchange, McmExchange.Key key, InetSocketAddress ownAddress, State first) {
        path = new Path(exchange, key);
        local = ownAddress;
        exchange.add(key, this);
        enter(first);
        if (lookup != null) {
            lookup.watchForEnd(this::onLookupEnded);
        }
    }

    /** Takes an operation of the client. */
    void onOperation(MixOp op, @Nullable DaemonQueuePair named, Mcm content) throws IOException {
        if (op == MixOp.CM_REQ && state == State.FOUND) {
            attach(named);
            request(Mcm.Op.REQ, content, State.REP_PENDING);
        } else if ((op == MixOp.CM_ACCEPT || op == MixOp.CM_REP) && state == State.ACCEPTING) {
            attach(named);
            if (connectPair()) {
                request(Mcm.Op.REP, content, State.RTU_PENDING);
            }
        } else if (op == MixOp.CM_REJECT && state == State.ACCEPTING) {
            reject(Mcm.of(content.op() == Mcm.Op.REJ_CM ? Mcm.Op.REJ_CM : Mcm.Op.REJ_USER, content.data()));
        } else if ((op == MixOp.CM_RTU || op == MixOp.CM_EST) && state == State.REP_RCV) {
            enter(State.CONNECTED);
            send(Mcm.of(Mcm.Op.RTU));
        } else if (op == MixOp.CM_DISC && content.op() != Mcm.Op.CLOSING) {
            disconnect(Mcm.of(Mcm.Op.DREQ, content.data()));
        } else if (op == MixOp.CM_DISC && state == State.CONNECTED && !sentClosing) {
            sentClosing = true; // Each repeat would cost a datagram, in queues that all clients share.
            McmRetries retries = McmRetries.of(Mcm.Op.CLOSING, runtime.config);
            timer.repeat(Mcm.Op.CLOSING, retries, () -> send(Mcm.of(Mcm.Op.CLOSING, content.data())), () -> {});
        } else {
            throw new ProtocolException("connection " + id + " is " + state);
        }
    }

    private void attach(@Nullable DaemonQueuePair named) throws ProtocolException {
        if (named == null || !named.port.equals(path().exchange().port) || !named.attach(this)) {
            throw new ProtocolException("connection " + id + " needs an unused queue pair of this client on its port");
        }
        pair = named;
    }

    private void request(Mcm.Op op, Mcm content, State waiting) {
        int mtu = op == Mcm.Op.REQ ? limits().mtu() : agreedMtu();
        sent = Mcm.of(op, content.stream(), content.data()).offering(pair().address(), mtu, reads());
        enter(waiting);
        McmRetries retries = McmRetries.of(op, runtime.config);
        timer.repeat(op, retries, () -> send(sent), () -> giveUp("no answer to " + retries.count() + " " + op + "s"));
    }

    private Limits limits() {
        return path().exchange().port.adapter.limits();
    }

    private int agreedMtu() {
        return Math.min(limits().mtu(), received.mtu());
    }

    private int reads() {
        return Math.min(limits().reads(), MOST_READS);
    }

    private boolean connectPair() {
        int agreedReads = Math.min(reads(), received.reads());
        PathOptions options =
                new PathOptions(agreedMtu(), reads(), agreedReads, TRANSPORT_RETRIES, PathOptions.FOR_EVER);
        try {
            pair().connect(received.pair(), options);
            return true;
        } catch (DeviceException e) {
            tell(MixOp.CM_EVENT, MixStatus.of(Failures.reason(e)), Failures.clause(e), NO_CONTENT);
            abort();
            return false;
        }
    }

    @Override
    public void onDatagram(Mcm message) {
        boolean up = state == State.CONNECTED || state == State.DISC_PENDING;
        switch (message.op()) {
            case REQ -> {
                runtime.count(DaemonCounter.CM_ERR_REQ_DUP);
                if (state == State.RTU_PENDING) {
                    send(sent);
                }
            }
            case REP -> onReply(message);
            case RTU -> {
                if (state != State.RTU_PENDING) {
                    runtime.count(up ? DaemonCounter.CM_ERR_RTU_DUP : DaemonCounter.CM_ERR_UNEXPECTED_STATE);
                }
                onPeerReady();
            }
            case REJ_CM, REJ_USER -> {
                if (expect(state == State.REP_PENDING || state == State.RTU_PENDING)) {
                    tell(message.op() == Mcm.Op.REJ_CM ? MixOp.CM_REJECT : MixOp.CM_REJECT_USER, message);
                    end(null);
                }
            }
            case CLOSING -> {
                onPeerReady();
                if (expect(state == State.CONNECTED) && !peerClosing) {
                    peerClosing = true;
                    tell(MixOp.CM_DISC, message);
                }
            }
            case DREQ -> {
                send(Mcm.of(Mcm.Op.DREP));
                drain();
                runtime.count(DaemonCounter.CM_DISC_EVENT);
                tell(MixOp.CM_DISC, message);
                end(null);
            }
            case DREP -> {
                if (expect(state == State.DISC_PENDING)) {
                    end(null);
                }
            }
        }
    }

    private boolean expect(boolean expected) {
        if (!expected) {
            runtime.count(DaemonCounter.CM_ERR_UNEXPECTED_STATE);
        }
        return expected;
    }

    private void onReply(Mcm reply) {
        if (state != State.REP_PENDING) {
            runtime.count(DaemonCounter.CM_ERR_REP_DUP);
            if (state == State.CONNECTED && sent.op() == Mcm.Op.REQ) {
                send(Mcm.of(Mcm.Op.RTU));
            }
            return;
        }
        received = reply;
        enter(State.REP_RCV);
        if (lookupEnded) {
            onLookupEnded();
        } else if (connectPair()) {
            awaitClient();
            tell(MixOp.CM_REP, reply);
        }
    }

    @Override
    public void onPeerReady() {
        if (state == State.RTU_PENDING) {
            enter(State.CONNECTED);
            tell(MixOp.CM_RTU, NO_CONTENT);
        }
    }

    /** The peer's daemon has dropped the connection, but its rejection may still be on the way. */
    private void onLookupEnded() {
        lookupEnded = true;
        if (state != State.FOUND && state != State.REP_PENDING) {
            drain();
            fail(MixStatus.ECONNRESET, "the peer's daemon has gone, or has dropped the connection");
        }
    }

    private void awaitClient() {
        timer.after(McmRetries.of(Mcm.Op.REQ, runtime.config).spanNanos(), () -> giveUp("no answer from the client"));
    }

    private void giveUp(String why) {
        runtime.count(DaemonCounter.CM_TIMEOUT_EVENT);
        runtime.log.warning(this + " timed out: " + why);
        tell(MixOp.CM_EVENT, MixStatus.ETIMEDOUT, why + "; check the network, or raise mcm_retry_count", NO_CONTENT);
        McmRetries once =
                new McmRetries(McmRetries.of(Mcm.Op.DREQ, runtime.config).firstNanos(), 1);
        leave(CloseReason.TIMED_OUT.in(Mcm.Op.DREQ), once, () -> end(null));
    }

    @Override
    public void abort() {
        disconnect(CloseReason.ABORTED.in(Mcm.Op.DREQ));
    }

    private void disconnect(Mcm farewell) {
        switch (state) {
            case LOOKING_UP, FOUND -> end(null);
            case ACCEPTING -> reject(CloseReason.BUSY.in(Mcm.Op.REJ_CM));
            case DISC_PENDING, DISCONNECTED -> {}
            default -> {
                McmRetries retries = McmRetries.of(Mcm.Op.DREQ, runtime.config);
                leave(farewell, retries, () -> {
                    runtime.log.warning(this + " is dropped: no answer to " + retries.count() + " DREQs");
                    end(null);
                });
            }
        }
    }

    private void leave(Mcm farewell, McmRetries retries, Runnable onExhausted) {
        detachClient();
        enter(State.DISC_PENDING);
        timer.repeat(Mcm.Op.DREQ, retries, () -> send(farewell), onExhausted);
    }

    private void reject(Mcm rejection) {
        send(rejection);
        end(rejection);
    }

    @Override
    public void fail(MixStatus status, String why) {
        tell(MixOp.CM_EVENT, status, why, NO_CONTENT);
        end(null);
    }

    private void end(@Nullable Mcm rejection) {
        detachClient();
        if (manager.closing.remove(id) != null) {
            account.refund(Cost.SOCKET);
        }
        enter(State.DISCONNECTED);
        if (lookup != null) {
            lookup.close();
        }
        if (path != null) {
            path.exchange().retire(path.key(), rejection);
        }
    }

    /** From now on the client gets no events for this connection, and cannot name it. */
    private void detachClient() {
        if (client != null) {
            client.connections.remove(id);
            manager.closing.put(id, this);
            client = null;
        }
        if (pair != null) {
            pair.detach();
            pair = null;
        }
    }

    /** Delivers the queue pair's completions, so that the event for the connection's end cannot overtake them. */
    private void drain() {
        if (pair != null) {
            pair.port.drain();
        }
    }

    private void enter(State next) {
        timer.cancel();
        if (state == State.ACCEPTING) {
            onAnswered.run();
        }
        state = next;
        runtime.log.debug(DaemonLog.CONNECTIONS, () -> this + " is " + next);
        runtime.monitor.onConnection(id, next.name(), local, remote, "");
    }

    private void send(Mcm content) {
        path().exchange().send(path().key(), content);
    }

    private void tell(MixOp op, Mcm content) {
        tell(op, MixStatus.EFAULT, "", content);
    }

    private void tell(MixOp op, MixStatus status, String text, Mcm content) {
        if (client != null) {
            client.events.tell(new MixEvent(op, id, status, text, local, remote, content));
        }
    }

    Map<String, Object> describe() {
        Map<String, Object> row = ClientConnections.row(clientId, "connection");
        row.put("state", state.name());
        row.put("local", LookupSocket.text(local));
        row.put("remote", LookupSocket.text(remote));
        row.put("qp", pair == null ? 0L : pair.address().number());
        if (path != null) {
            row.put("peer_qp", (long) received.pair().number());
            QueuePairAddress peer = path.key().daemon();
            row.put("device", path.exchange().port.device);
            row.put(
                    "peer_daemon",
                    "%016x%016x/%d/%d".formatted(peer.gidHigh(), peer.gidLow(), peer.lid(), peer.number()));
        }
        return row;
    }

    private DaemonQueuePair pair() {
        return Objects.requireNonNull(pair);
    }

    private Path path() {
        return Objects.requireNonNull(path);
    }

    @Override
    public String toString() {
        return "connection " + id + " between " + LookupSocket.text(local) + " and " + LookupSocket.text(remote);
    }
}
