package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.device.PeerUser;
import weft.fabric.ConnectionInfo;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.FabricMember;
import weft.provider.support.link.ProtocolContext;

/** An accepted socket, until its request has been answered or its peer has given up. Thread-safe. */
final class Applicant implements FabricMember {
    // A connector holds its other requests back until it hears something, so a slow program must not keep it waiting.
    private static final long HEARD_AFTER_NANOS = 20_000_000;

    private final Acceptor acceptor;
    private final ProtocolContext fabric;
    private final long id;
    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private @Nullable Control control;
    private @Nullable ByteBuffer request;
    private Host.@Nullable Timer timer;
    private Runnable withdraw = () -> {};
    private String whyGone = "the listener has been closed";

    Applicant(Acceptor acceptor, Control control) {
        this.acceptor = acceptor;
        this.fabric = acceptor.fabric;
        this.id = fabric.members().nextId();
        this.control = control;
        this.local = control.socket().localAddress();
        this.remote = control.socket().remoteAddress();
    }

    InetSocketAddress remote() {
        return remote;
    }

    synchronized void start() {
        if (control == null) {
            return;
        }
        try {
            fabric.members().join(this);
            timer = fabric.host().schedule(acceptor.patienceNanos, this::onDeadline);
            control.watch(this::onReady);
        } catch (FabricException _) {
            close();
        }
    }

    /** Waits for the program's answer. {@code onGone} runs if the peer gives up first. */
    synchronized void hold(Runnable onGone) {
        withdraw = onGone;
        if (control != null && !Wire.decode(Objects.requireNonNull(request)).isStock()) {
            timer = fabric.host().schedule(HEARD_AFTER_NANOS, this::sayHeard);
        }
    }

    /** Hands the socket to whoever accepts. */
    synchronized Control take() throws FabricException {
        Control taken = control;
        if (taken == null) {
            throw new FabricException(Reason.CONNECTION_LOST, whyGone);
        }
        control = null;
        stopWaiting();
        return taken;
    }

    void reject(byte[] privateData) {
        sayNo(Wire.REJECTED_BY_PROGRAM, privateData);
    }

    synchronized void refuse(Refusal refusal) {
        boolean stock = Wire.decode(Objects.requireNonNull(request)).isStock();
        sayNo(Wire.REJECTED_BY_MANAGER, stock ? new byte[0] : new byte[] {refusal.code});
    }

    private synchronized void sayNo(int op, byte[] privateData) {
        try {
            if (control != null) {
                control.write(Wire.rejection(Objects.requireNonNull(request), op, privateData));
            }
        } catch (IOException _) {
            // The peer has gone, and needs no answer.
        }
        close();
    }

    private synchronized void sayHeard() {
        if (control != null) {
            control.tell(Wire.HEARD);
        }
    }

    private void onReady() {
        PeerUser user = identify();
        ByteBuffer whole = user == null ? null : read();
        if (user == null || whole == null) {
            return;
        }
        if (acceptor.users.allows(user)) {
            acceptor.onRequest(this, Wire.decode(whole));
        } else if (user instanceof PeerUser.Known) {
            fabric.counters().increment("requests_of_another_user");
            refuse(Refusal.USER);
        } else {
            giveUp("requests_abandoned");
        }
    }

    private synchronized @Nullable PeerUser identify() {
        return control == null ? null : control.peerUser(acceptor.users);
    }

    /** Returns the request at the moment when it becomes whole. */
    private synchronized @Nullable ByteBuffer read() {
        if (control == null) {
            return null;
        }
        try {
            ByteBuffer whole = request == null ? control.takeMessage(true) : null;
            if (whole != null ? control.hasLeftOver() : request != null && control.has(1)) {
                throw new ProtocolException("the peer sent more than its request");
            }
            if (whole != null) {
                request = whole;
                stopWaiting();
            }
            return whole;
        } catch (IOException e) {
            whyGone = "the request was withdrawn: " + e.getMessage();
            giveUp(e instanceof ProtocolException ? "requests_malformed" : "requests_abandoned");
            return null;
        }
    }

    private synchronized void onDeadline() {
        if (control != null && request == null) {
            giveUp("requests_timed_out");
        }
    }

    private void giveUp(String counter) {
        fabric.counters().increment(counter);
        close();
        withdraw.run();
    }

    private void stopWaiting() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
        acceptor.forget(this);
        fabric.members().leave(this);
    }

    @Override
    public synchronized void close() {
        if (control != null) {
            control.close();
            control = null;
        }
        stopWaiting();
    }

    @Override
    public void list(List<ConnectionInfo> lines) {
        lines.add(new ConnectionInfo(
                id,
                acceptor.kind,
                ConnectionInfo.Direction.INCOMING,
                State.ACCEPTING.name(),
                fabric.addresses().address(null, local),
                fabric.addresses().address(null, remote),
                Map.of()));
    }
}
