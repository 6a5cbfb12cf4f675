package weft.provider.o2ib.node;

import java.io.IOException;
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
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.O2ibConnection.TimeoutMode;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.handshake.ActiveConnect;
import weft.provider.o2ib.handshake.Negotiation;
import weft.provider.o2ib.handshake.PassiveConnect;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.support.common.Failures;
import weft.provider.support.progress.QueueMember;

/** One connection between an LNet node and a peer, from the first CONNREQ to the close. */
final class PeerConnection extends QueueMember {
    private static final long SHORTEST_CONNECT_NANOS = 5_000_000_000L;

    private final LocalNode node;
    private final RemoteNode peer;
    private final Device device;
    private final O2ibEnvironment env;
    private final long id;
    private final boolean outgoing;
    private final Host.Timer deadline;

    private @Nullable ActiveConnect dialer;
    private @Nullable O2ibConnection connection;
    private @Nullable LNetDispatcher dispatcher;
    private boolean established;
    private @Nullable FabricException end;

    PeerConnection(LocalNode node, RemoteNode peer, Device device, boolean outgoing) {
        this.node = node;
        this.peer = peer;
        this.device = device;
        this.outgoing = outgoing;
        O2ibEnvironment base = node.env;
        this.env = new O2ibEnvironment(
                base.host(), base.counters(), base.regions(), base.queue(), base.tunables(), this::wake);
        this.id = node.fabric.members().nextId();
        this.deadline = env.after(
                Math.max(env.tunables().timeoutNanos() / 4, SHORTEST_CONNECT_NANOS),
                () -> fail(new FabricException(Reason.UNREACHABLE, "there was no answer")));
    }

    void dial(Negotiation negotiation) {
        dialer = new ActiveConnect(env, device, peer.address, negotiation, _ -> node.nid(), TimeoutMode.PER_OPERATION);
        wake();
    }

    /** Gives up soon if the peer's host turns out to ignore this device, so that another can be tried. */
    void failIfSilent() {
        Runnable onSilent = () -> env.locked(() -> {
            if (isDialing()) {
                fail(new FabricException(Reason.UNREACHABLE, "that host does not answer on " + device.name()));
            }
        });
        env.after(Device.PROMPT_NANOS, () -> {
            if (end == null && isDialing()) {
                device.checkForSilence(peer.address.getAddress(), onSilent);
            }
        });
    }

    void accept(PassiveConnect passive, ConnectionParams params) {
        try {
            adopt(passive.accept(env, params, TimeoutMode.PER_OPERATION));
        } catch (DeviceException e) {
            fail(e);
        }
    }

    private void adopt(O2ibConnection made) {
        connection = made;
        dispatcher = new LNetDispatcher(node, peer, made, this::transferFailure);
    }

    private void wake() {
        env.queue().schedule(this);
    }

    boolean isEstablished() {
        return established;
    }

    /** Whether this side has sent or is about to send a CONNREQ, and has no connection yet. */
    boolean isDialing() {
        return dialer != null && connection == null;
    }

    boolean isPausing() {
        return dialer != null && dialer.isPausing();
    }

    void send(LNetOperation operation) {
        operation.sendOn(this, Objects.requireNonNull(connection));
        wake();
    }

    @Override
    protected void pump() {
        try {
            O2ibConnection open = end == null ? open() : null;
            if (open != null) {
                open.reap();
                for (O2ibMessage message = open.receivePath.next();
                        message != null;
                        message = open.receivePath.next()) {
                    Objects.requireNonNull(dispatcher).dispatch(message);
                }
                open.push();
            }
        } catch (IOException e) {
            fail(e);
        } catch (BadBufferException e) {
            fail(Failures.badBuffer(e));
        }
    }

    private @Nullable O2ibConnection open() throws IOException {
        O2ibConnection made = connection == null && dialer != null ? dialer.poll() : null;
        if (made != null) {
            adopt(made);
        }
        if (!established && connection != null && connection.isEstablished()) {
            established = true;
            deadline.cancel();
            peer.onEstablished(this, connection.params);
        } else if (isPausing()) {
            peer.dropNeedlessDialing();
        }
        return connection;
    }

    /** Why a transfer ended with a negative status. */
    FabricException transferFailure(int status) {
        return end != null
                ? end
                : peer.failure(Reason.CONNECTION_LOST, "the peer ended a transfer with the error " + status);
    }

    /** Closes the connection at once, and fails the operations that were sent on it. */
    void fail(IOException cause) {
        if (end != null) {
            return;
        }
        FabricException why = connection != null
                ? connection.explain(cause)
                : new FabricException(Failures.reason(cause), Failures.clause(cause), cause);
        end = new FabricException(why.reason(), peer.about(String.valueOf(why.getMessage())), cause);
        deadline.cancel();
        if (dialer != null) {
            dialer.close();
        }
        if (connection != null) {
            connection.discard();
            Objects.requireNonNull(dispatcher).close();
            node.operations.failEach(operation -> equals(operation.sentOn), end);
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
                node.fabric.addresses().address(device, peer.address),
                Collections.unmodifiableMap(details)));
    }

    @Override
    public void close() {
        fail(new FabricException(Reason.CLOSED, "this node has closed the connection"));
    }
}
