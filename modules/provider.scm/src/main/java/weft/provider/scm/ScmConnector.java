package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.Host;
import weft.device.PeerUser;
import weft.device.Settings;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/** The connecting side of a handshake: waits for a turn, connects over TCP, sends the request and reads the reply. */
final class ScmConnector {
    private final Host host;
    private final AllowedUsers users;
    private final HandshakeLimiter limiter;
    private final InetSocketAddress remote;
    private final Owner owner;
    private final Runnable onTurn;
    private final Runnable onReady;
    private ScmState state = ScmState.CONN_PENDING;
    private @Nullable ControlChannel control;
    private boolean heard;
    private boolean done;

    /** The link or datagram peer that is connecting. Every step runs under its lock, and an exception fails it. */
    interface Owner {
        /** Takes the lock and runs a step, unless the handshake has ended. */
        void locked(Session.Step step);

        /** Returns the request to send, now that this end's address is known. */
        EndpointInfo request(InetSocketAddress local) throws IOException;

        /** Called when the listening program has rejected the request. The handshake then fails. */
        default void onRejected(byte[] privateData) {}

        /** Called when the peer has accepted. The owner takes over the socket, even if this throws. */
        void onReply(EndpointInfo reply, ControlChannel control) throws IOException;
    }

    ScmConnector(Host host, Settings settings, HandshakeLimiter limiter, InetSocketAddress remote, Owner owner) {
        this.host = host;
        this.users = settings.get(AllowedUsers.SETTING);
        this.limiter = limiter;
        this.remote = remote;
        this.owner = owner;
        this.onTurn = () -> owner.locked(this::connect);
        this.onReady = () -> owner.locked(this::advance);
    }

    ScmState state() {
        return state;
    }

    void start() throws IOException {
        if (limiter.enter(remote, onTurn)) {
            connect();
        }
    }

    /** Gives up the turn, and closes the socket unless the owner has taken it over. */
    void close() {
        done = true;
        limiter.leave(remote, onTurn);
        if (control != null) {
            control.close();
            control = null;
        }
    }

    private void connect() throws IOException {
        if (!done) {
            control = new ControlChannel(host.connect(remote));
            control.socket().watch(false, true, onReady);
        }
    }

    private void advance() throws IOException {
        ControlChannel open = control;
        if (open == null) {
            return;
        }
        if (state == ScmState.REP_PENDING) {
            readAnswer(open);
        } else if (open.socket().finishConnect() && isListenerAllowed(open)) {
            InetSocketAddress local = open.socket().localAddress();
            open.write(ScmWire.encode(ScmWire.REQUEST, owner.request(local), local));
            state = ScmState.REP_PENDING;
            open.watch(onReady);
        }
    }

    /** Returns false while the listener's user is not yet known, and throws if that user is not allowed. */
    private boolean isListenerAllowed(ControlChannel open) throws IOException {
        PeerUser user = open.peerUser(users);
        if (user != null) {
            users.check(user);
        }
        return user != null;
    }

    private void readAnswer(ControlChannel open) throws IOException {
        boolean more = open.has(Integer.BYTES);
        if (more && !heard && open.word(0) == ScmWire.HEARD) {
            heard = true;
            open.skip(Integer.BYTES);
            limiter.leave(remote, onTurn);
        }
        ByteBuffer answer = more ? open.takeMessage(false) : null;
        if (answer == null) {
            return;
        }
        if (ScmWire.op(answer) == ScmWire.REJECTED_BY_MANAGER) {
            throw RejectReason.decode(ScmWire.privateData(answer));
        }
        if (ScmWire.op(answer) == ScmWire.REJECTED_BY_PROGRAM) {
            owner.onRejected(ScmWire.privateData(answer));
            throw new FabricException(Reason.REJECTED, "the peer rejected the request");
        }
        control = null;
        close();
        owner.onReply(ScmWire.decode(answer), open);
    }
}
