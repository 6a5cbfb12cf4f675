package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.mpxy.wire.Parting;
import weft.provider.support.common.Failures;

/**
 * One connection's MCM state machine. It outlives its client's interest for as long as the peer has not heard of the
 * end. Input that a state does not expect is counted and dropped.
 */
final class Connection {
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

    private final Daemon daemon;
    private final Repeater timer;
    private final Tenancy tenancy;
    private State state = State.LOOKING_UP;
    private @Nullable Line line;
    private @Nullable Path path;
    private Mcm heard = NO_CONTENT;
    private Mcm said = NO_CONTENT;
    private Runnable onAnswered = () -> {};
    private boolean lineEnded;
    private boolean saidClosing;
    private boolean peerClosing;

    /** Throws if the client has no room for it. */
    Connection(Daemon daemon, Client client, InetSocketAddress remote) throws DeviceException {
        this.daemon = daemon;
        this.tenancy = new Tenancy(daemon, client, remote);
        this.id = tenancy.id;
        this.timer = new Repeater(daemon);
        tenancy.begin(this);
    }

    void own(Line socket) {
        line = socket;
    }

    /** The peer's daemon has said where it is. */
    void onFound(Exchange exchange, Exchange.Key key, InetSocketAddress ownAddress) {
        route(exchange, key, ownAddress, State.FOUND);
        tell(MixOp.LOOK_UP, NO_CONTENT);
    }

    /** Begins as an incoming request. {@code answered} runs when it no longer waits for the client. */
    void onRequest(Exchange exchange, Exchange.Key key, InetSocketAddress ownAddress, Mcm request, Runnable answered) {
        heard = request;
        route(exchange, key, ownAddress, State.ACCEPTING);
        onAnswered = answered;
        awaitClient();
        tenancy.tell(MixOp.CM_REQ, MixStatus.EFAULT, exchange.port.device, request);
    }

    private void route(Exchange exchange, Exchange.Key key, InetSocketAddress ownAddress, State first) {
        path = new Path(exchange, key);
        tenancy.locate(ownAddress);
        exchange.add(key, this);
        enter(first);
        if (line != null) {
            line.watchForEnd(this::onLineEnded);
        }
    }

    /** Takes an operation of the client. */
    void onOperation(MixOp op, @Nullable Pair named, Mcm content) throws IOException {
        if (op == MixOp.CM_REQ && state == State.FOUND) {
            tenancy.attach(named, path().port(), this);
            request(Mcm.Op.REQ, content, State.REP_PENDING);
        } else if ((op == MixOp.CM_ACCEPT || op == MixOp.CM_REP) && state == State.ACCEPTING) {
            tenancy.attach(named, path().port(), this);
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
        } else if (op == MixOp.CM_DISC && state == State.CONNECTED && !saidClosing) {
            saidClosing = true; // Each would cost a datagram, in queues that all clients share.
            Retries retries = Retries.of(Mcm.Op.CLOSING, daemon.config);
            timer.repeat(Mcm.Op.CLOSING, retries, () -> send(Mcm.of(Mcm.Op.CLOSING, content.data())), () -> {});
        } else {
            throw new ProtocolException("connection " + id + " is " + state);
        }
    }

    private void request(Mcm.Op op, Mcm content, State waiting) {
        said = path().offer(op, content, tenancy.pair().address(), heard);
        enter(waiting);
        Retries retries = Retries.of(op, daemon.config);
        timer.repeat(op, retries, () -> send(said), () -> giveUp("no answer to " + retries.count() + " " + op + "s"));
    }

    private boolean connectPair() {
        try {
            tenancy.pair().connect(heard.pair(), path().options(heard));
            return true;
        } catch (DeviceException e) {
            tenancy.tell(MixOp.CM_EVENT, MixStatus.of(Failures.reason(e)), Failures.clause(e), NO_CONTENT);
            abort();
            return false;
        }
    }

    void onDatagram(Mcm message) {
        boolean up = state == State.CONNECTED || state == State.DISC_PENDING;
        switch (message.op()) {
            case REQ -> {
                daemon.count(Counter.CM_ERR_REQ_DUP);
                if (state == State.RTU_PENDING) {
                    send(said);
                }
            }
            case REP -> onReply(message);
            case RTU -> {
                if (state != State.RTU_PENDING) {
                    daemon.count(up ? Counter.CM_ERR_RTU_DUP : Counter.CM_ERR_UNEXPECTED_STATE);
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
                tenancy.drain();
                daemon.count(Counter.CM_DISC_EVENT);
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
            daemon.count(Counter.CM_ERR_UNEXPECTED_STATE);
        }
        return expected;
    }

    private void onReply(Mcm reply) {
        if (state != State.REP_PENDING) {
            daemon.count(Counter.CM_ERR_REP_DUP);
            if (state == State.CONNECTED && said.op() == Mcm.Op.REQ) {
                send(Mcm.of(Mcm.Op.RTU));
            }
            return;
        }
        heard = reply;
        enter(State.REP_RCV);
        if (lineEnded) {
            onLineEnded();
        } else if (connectPair()) {
            awaitClient();
            tell(MixOp.CM_REP, reply);
        }
    }

    /** An RTU has come, or something that can only follow one. */
    void onPeerReady() {
        if (state == State.RTU_PENDING) {
            enter(State.CONNECTED);
            tell(MixOp.CM_RTU, NO_CONTENT);
        }
    }

    /** A daemon closes the socket only when it is done with the connection, but a rejection may still be on its way. */
    private void onLineEnded() {
        lineEnded = true;
        if (state != State.FOUND && state != State.REP_PENDING) {
            tenancy.drain();
            fail(MixStatus.ECONNRESET, "the peer's daemon has gone, or has dropped the connection");
        }
    }

    private void awaitClient() {
        timer.after(Retries.of(Mcm.Op.REQ, daemon.config).spanNanos(), () -> giveUp("no answer from the client"));
    }

    private void giveUp(String why) {
        daemon.count(Counter.CM_TIMEOUT_EVENT);
        daemon.log.warning(this + " timed out: " + why);
        tenancy.tell(
                MixOp.CM_EVENT, MixStatus.ETIMEDOUT, why + "; check the network, or raise mcm_retry_count", NO_CONTENT);
        Retries once = new Retries(Retries.of(Mcm.Op.DREQ, daemon.config).firstNanos(), 1);
        leave(Parting.TIMED_OUT.in(Mcm.Op.DREQ), once, () -> end(null));
    }

    /** The client has gone, or has freed the queue pair. */
    void abort() {
        disconnect(Parting.ABORTED.in(Mcm.Op.DREQ));
    }

    private void disconnect(Mcm farewell) {
        switch (state) {
            case LOOKING_UP, FOUND -> end(null);
            case ACCEPTING -> reject(Parting.BUSY.in(Mcm.Op.REJ_CM));
            case DISC_PENDING, DISCONNECTED -> {}
            default -> {
                Retries retries = Retries.of(Mcm.Op.DREQ, daemon.config);
                leave(farewell, retries, () -> {
                    daemon.log.warning(this + " is dropped: no answer to " + retries.count() + " DREQs");
                    end(null);
                });
            }
        }
    }

    private void leave(Mcm farewell, Retries retries, Runnable onExhausted) {
        tenancy.leave();
        enter(State.DISC_PENDING);
        timer.repeat(Mcm.Op.DREQ, retries, () -> send(farewell), onExhausted);
    }

    private void reject(Mcm rejection) {
        send(rejection);
        end(rejection);
    }

    /** Ends the connection without a word to the peer. */
    void fail(MixStatus status, String why) {
        tenancy.tell(MixOp.CM_EVENT, status, why, NO_CONTENT);
        end(null);
    }

    private void end(@Nullable Mcm rejection) {
        tenancy.end();
        enter(State.DISCONNECTED);
        if (line != null) {
            line.close();
        }
        if (path != null) {
            path.exchange().retire(path.key(), rejection);
        }
    }

    private void enter(State next) {
        timer.cancel();
        if (state == State.ACCEPTING) {
            onAnswered.run();
        }
        state = next;
        daemon.log.debug(Log.CONNECTIONS, () -> this + " is " + next);
        tenancy.report(next);
    }

    private void send(Mcm content) {
        path().send(content);
    }

    private void tell(MixOp op, Mcm content) {
        tenancy.tell(op, MixStatus.EFAULT, "", content);
    }

    Map<String, Object> describe() {
        Map<String, Object> row = tenancy.describe(state);
        if (path != null) {
            row.put("peer_qp", (long) heard.pair().number());
            path.describe(row);
        }
        return row;
    }

    private Path path() {
        return Objects.requireNonNull(path);
    }

    @Override
    public String toString() {
        return tenancy.toString();
    }
}
