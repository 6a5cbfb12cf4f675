package weft.provider.o2ib;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.progress.QueueMember;

/** One connection of an LNet node to a peer, from the first request on. */
final class Conversation extends QueueMember {
    private static final long SHORTEST_CONNECT_NANOS = 5_000_000_000L;

    private final Node node;
    private final Peer peer;
    private final Device device;
    private final Site site;
    private final long id;
    private final boolean outgoing;

    private @Nullable Dialer dialer;
    private @Nullable Connection connection;
    private @Nullable Target target;
    private Host.@Nullable Timer deadline;
    private boolean established;
    private @Nullable FabricException end;

    Conversation(Node node, Peer peer, Device device, boolean outgoing) {
        this.node = node;
        this.peer = peer;
        this.device = device;
        this.outgoing = outgoing;
        this.site = new Site(node.site.fabric(), node.site.queue(), node.site.tuning(), this::wake);
        this.id = site.fabric().members().nextId();
    }

    void dial(Negotiation negotiation) {
        startDeadline();
        dialer = new Dialer(site, device, peer.address, negotiation, _ -> node.nid(), Watchdog.Patience.PER_OPERATION);
        wake();
    }

    void accept(Admission admission, Terms terms) {
        startDeadline();
        try {
            adopt(admission.accept(site, terms, Watchdog.Patience.PER_OPERATION));
        } catch (DeviceException e) {
            fail(e);
        }
    }

    private void startDeadline() {
        long nanos = Math.max(site.tuning().timeoutNanos() / 4, SHORTEST_CONNECT_NANOS);
        deadline = site.after(nanos, () -> {
            if (!established) {
                fail(new FabricException(Reason.UNREACHABLE, "there was no answer"));
            }
        });
    }

    private void adopt(Connection made) {
        connection = made;
        target = new Target(this, made, node);
    }

    private void wake() {
        site.queue().schedule(this);
    }

    boolean isEstablished() {
        return established;
    }

    /** Whether it has asked for a connection and has none yet. */
    boolean isDialing() {
        return dialer != null && connection == null;
    }

    boolean isPausing() {
        return dialer != null && dialer.isPausing();
    }

    /** The node's own calls to this peer, on any connection. */
    int pendingCalls() {
        return peer.pendingCalls();
    }

    void send(Call call) {
        call.sendOn(this, Objects.requireNonNull(connection));
        wake();
    }

    @Override
    protected void pump() {
        try {
            Connection open = end == null ? open() : null;
            if (open != null) {
                open.reap();
                for (Message message = open.inbox.next(); message != null; message = open.inbox.next()) {
                    dispatch(open, message);
                }
                open.push();
            }
        } catch (IOException e) {
            fail(e);
        } catch (BadBufferException e) {
            fail(Failures.badBuffer(e));
        }
    }

    private @Nullable Connection open() throws IOException {
        Connection made = connection == null && dialer != null ? dialer.poll() : null;
        if (made != null) {
            adopt(made);
        }
        if (!established && connection != null && connection.isEstablished()) {
            established = true;
            Objects.requireNonNull(deadline).cancel();
            peer.onEstablished(this, connection.terms);
        } else if (isPausing()) {
            peer.dropNeedlessDialing();
        }
        return connection;
    }

    private void dispatch(Connection open, Message message) throws IOException {
        Target served = Objects.requireNonNull(target);
        if (message.targetNid() != node.nid()) {
            drop(message); // This node is no router.
        } else if (message.kind() == Envelope.PUT) {
            served.onPut(message);
        } else if (message.kind() == Envelope.GET) {
            served.onGet(message);
        } else {
            onAnswer(open, message);
        }
        served.onServed();
    }

    private void onAnswer(Connection open, Message answer) throws IOException {
        Call call = answer.handleOwner() == node.stamp ? node.calls.answeredBy(answer, peer) : null;
        if (call == null) {
            drop(answer); // Its call has timed out.
        } else if (answer.kind() == Envelope.ACK) {
            call.onAck(answer.accepted());
            open.inbox.consume(answer);
        } else {
            call.onReply(open.inbox, answer);
        }
    }

    void drop(Message message) throws ProtocolException {
        site.fabric().counters().increment("o2ib_unmatched");
        Objects.requireNonNull(connection).inbox.drop(message);
    }

    FabricException failure(Reason reason, String why) {
        return peer.failure(reason, why);
    }

    /** Why a transfer ended with a negative status. */
    FabricException transferFailure(int status) {
        return end != null
                ? end
                : failure(Reason.CONNECTION_LOST, "the peer ended a transfer with the error " + status);
    }

    /** Ends it at once, and with it the calls that were sent on it. */
    void fail(IOException cause) {
        if (end != null) {
            return;
        }
        FabricException why = connection != null
                ? connection.explain(cause)
                : new FabricException(Failures.reason(cause), Failures.clause(cause), cause);
        end = new FabricException(why.reason(), peer.about(String.valueOf(why.getMessage())), cause);
        Objects.requireNonNull(deadline).cancel();
        if (dialer != null) {
            dialer.close();
        }
        if (connection != null) {
            connection.close();
            connection.discard();
            Objects.requireNonNull(target).close();
            node.calls.failEach(call -> equals(call.conversation), end);
        }
        peer.onEnded(this, outgoing && !established ? why : null);
    }

    @Override
    public void list(List<ConnectionInfo> lines) {
        Map<String, String> details = new LinkedHashMap<>(Map.of("nid", Nid.text(node.nid())));
        if (connection != null) {
            connection.describe(details);
        }
        lines.add(new ConnectionInfo(
                id,
                EndpointKind.MESSAGE,
                outgoing ? ConnectionInfo.Direction.OUTGOING : ConnectionInfo.Direction.INCOMING,
                (established ? EndpointState.CONNECTED : EndpointState.CONNECTING).name(),
                node.address().withDevice(device.name()),
                site.fabric().addresses().address(device, peer.address),
                Collections.unmodifiableMap(details)));
    }

    @Override
    public void close() {
        fail(new FabricException(Reason.CLOSED, "this node has closed the connection"));
    }
}
