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

/** The connecting side of an exchange, up to the reply: its turn, the TCP connection and the request. */
final class Dial {
    private final Host host;
    private final AllowedUsers users;
    private final Pacer pacer;
    private final InetSocketAddress remote;
    private final Caller caller;
    private final Runnable onTurn;
    private final Runnable onReady;
    private State state = State.CONN_PENDING;
    private @Nullable Control control;
    private boolean heard;
    private boolean done;

    /** Whose exchange it is. Everything runs under its lock, and an exception ends it. */
    interface Caller {
        /** Takes the lock and runs a step, unless the exchange has ended. */
        void locked(Session.Step step);

        /** What to ask for, now that this end's address is known. */
        Offer request(InetSocketAddress local) throws IOException;

        /** The listening program said no. The exchange then fails. */
        void onRejected(byte[] privateData);

        /** The peer accepted. The caller comes to own the socket, even if it throws. */
        void onReply(Offer reply, Control control) throws IOException;
    }

    Dial(Host host, Settings settings, Pacer pacer, InetSocketAddress remote, Caller caller) {
        this.host = host;
        this.users = settings.get(AllowedUsers.SETTING);
        this.pacer = pacer;
        this.remote = remote;
        this.caller = caller;
        this.onTurn = () -> caller.locked(this::connect);
        this.onReady = () -> caller.locked(this::advance);
    }

    State state() {
        return state;
    }

    void start() throws IOException {
        if (pacer.enter(remote, onTurn)) {
            connect();
        }
    }

    /** Frees the turn, and the socket unless the caller has it. */
    void close() {
        done = true;
        pacer.leave(remote, onTurn);
        if (control != null) {
            control.close();
            control = null;
        }
    }

    private void connect() throws IOException {
        if (!done) {
            control = new Control(host.connect(remote));
            control.socket().watch(false, true, onReady);
        }
    }

    private void advance() throws IOException {
        Control open = control;
        if (open == null) {
            return;
        }
        if (state == State.REP_PENDING) {
            readAnswer(open);
        } else if (open.socket().finishConnect() && isListenerAllowed(open)) {
            InetSocketAddress local = open.socket().localAddress();
            open.write(Wire.encode(Wire.REQUEST, caller.request(local), local));
            state = State.REP_PENDING;
            open.watch(onReady);
        }
    }

    /** Returns false while the listener's user is not yet known, and throws if that user is not allowed. */
    private boolean isListenerAllowed(Control open) throws IOException {
        PeerUser user = open.peerUser(users);
        if (user != null) {
            users.check(user);
        }
        return user != null;
    }

    private void readAnswer(Control open) throws IOException {
        boolean more = open.has(Integer.BYTES);
        if (more && !heard && open.word(0) == Wire.HEARD) {
            heard = true;
            open.skip(Integer.BYTES);
            pacer.leave(remote, onTurn);
        }
        ByteBuffer answer = more ? open.takeMessage(false) : null;
        if (answer == null) {
            return;
        }
        if (Wire.op(answer) == Wire.REJECTED_BY_MANAGER) {
            throw Refusal.decode(Wire.privateData(answer));
        }
        if (Wire.op(answer) == Wire.REJECTED_BY_PROGRAM) {
            caller.onRejected(Wire.privateData(answer));
            throw new FabricException(Reason.REJECTED, "the peer rejected the request");
        }
        control = null;
        close();
        caller.onReply(Wire.decode(answer), open);
    }
}
