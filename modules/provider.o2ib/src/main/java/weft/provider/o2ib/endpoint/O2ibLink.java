package weft.provider.o2ib.endpoint;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.O2ibConnection.TimeoutMode;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.handshake.ActiveConnect;
import weft.provider.o2ib.handshake.Negotiation;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;

/** A {@code MESSAGE} endpoint on a connection of its own. */
public final class O2ibLink implements MessageLink {
    // The side that receives END waits this long for the sender to disconnect, so that the sender's END is
    // acknowledged.
    private static final long LINGER_NANOS = 2_000_000_000;
    // On iWARP the sender of END waits this long for the peer to confirm it.
    private static final long CONFIRMATION_NANOS = 5_000_000_000L;
    private static final int REMINDERS_PER_TIMEOUT = 4;
    private static final long SHORTEST_REMINDER_NANOS = 1_000_000;

    /** Starts the handshake: calls {@link #dial} or {@link #adopt}. */
    @FunctionalInterface
    public interface Opening {
        void start(O2ibLink link) throws IOException;
    }

    private record Open(O2ibConnection connection, PieceSender sender, PieceReceiver receiver) {}

    private final Session session;
    private final O2ibEnvironment env;
    private final Opening opening;
    private @Nullable ActiveConnect dialer;
    private @Nullable Open open;
    private Host.@Nullable Timer reminder;
    private Host.@Nullable Timer linger;
    private boolean established;
    private boolean closing;
    private boolean saidClosing;
    private boolean saidTooLong;
    private boolean released;

    public O2ibLink(Session session, O2ibEnvironment env, Opening opening) {
        this.session = session;
        this.env = env;
        this.opening = opening;
    }

    @Override
    public void start() throws IOException {
        opening.start(this);
    }

    public void dial(InetSocketAddress remote, long stamp) {
        int network = Nid.networkFor(session.options().kind());
        Negotiation negotiation = new Negotiation(env.tunables(), stamp, Nid.of(network, remote.getAddress()));
        ToLongFunction<InetAddress> ownNid = local -> Nid.of(network, local);
        dialer = new ActiveConnect(env, session.device(), remote, negotiation, ownNid, TimeoutMode.WHILE_HEARD);
    }

    void adopt(O2ibConnection connection) {
        PieceSender sender =
                new PieceSender(connection, session.sends(), env.tunables().timeoutNanos());
        open = new Open(connection, sender, new PieceReceiver(connection, session.receives()));
    }

    @Override
    public void flush() {
        if (open != null && !released) {
            open.connection.flush();
        }
    }

    @Override
    public void pump() {
        try {
            if (!released && (established || establish())) {
                exchange(Objects.requireNonNull(open));
            }
        } catch (IOException e) {
            end(e);
        }
        if (released && open != null) {
            deliverLeftovers(open.receiver);
        }
    }

    private boolean establish() throws IOException {
        if (open == null && dialer != null) {
            InetSocketAddress local = dialer.localAddress();
            if (local != null) {
                session.routed(local);
            }
            O2ibConnection made = dialer.poll();
            if (made != null) {
                adopt(made);
            }
        }
        if (open == null) {
            return false;
        }
        established = open.connection.isEstablished();
        if (established) {
            session.established();
        } else {
            open.connection.push();
        }
        return established;
    }

    /** Most pumps are for one small message or a posted receive, and so end here. */
    private void exchange(Open now) throws IOException {
        O2ibMessage piece = now.connection.receivePath.next();
        if (piece != null && !now.receiver.deliverAtOnce(piece)) {
            exchangeTheRest(now, piece);
            return;
        }
        boolean settled = !closing && now.receiver.isSettled() && now.connection.isIdle();
        if (settled && now.sender.sendSmall()) {
            now.connection.push();
        }
        if (!settled || !session.sends().isEmpty()) {
            exchangeTheRest(now, null);
        }
    }

    private void exchangeTheRest(Open now, @Nullable O2ibMessage first) throws IOException {
        O2ibConnection connection = now.connection;
        connection.reap();
        if (first != null) {
            now.receiver.onArrival(first);
        }
        for (O2ibMessage piece = connection.receivePath.next(); piece != null; piece = connection.receivePath.next()) {
            if (!now.receiver.deliverAtOnce(piece)) {
                now.receiver.onArrival(piece);
            }
        }
        now.receiver.deliver();
        OversizedMessage oversized = now.receiver.oversized();
        if (oversized != null && !saidTooLong) {
            saidTooLong = true;
            now.sender.report(oversized);
            session.failAfterNotice(oversized);
        }
        if (!now.receiver.peerClosed()) {
            now.sender.start();
        }
        now.sender.complete();
        if (closing) {
            now.sender.end();
        }
        if (now.sender.isEndDelivered()) {
            session.ended();
            return;
        }
        if (closing && !saidClosing && (!session.sends().isEmpty() || !now.sender.hasRoom())) {
            saidClosing = true;
            connection.announceClosing();
        }
        connection.push();
        if (isPeerDone(now) || now.sender.isEndSent()) {
            if (linger == null) {
                linger = session.after(isPeerDone(now) ? LINGER_NANOS : CONFIRMATION_NANOS, this::stopLingering);
            }
        } else if (reminder == null) {
            remindIfHolding(now);
        }
    }

    private void stopLingering() {
        env.queue().progress(); // If this process was paused, the confirmation may be waiting unpolled.
        if (!released) {
            end(new FabricException(Reason.TIMED_OUT, "the peer did not confirm the end, so data may be lost"));
        }
    }

    /** Whether the peer has closed, or both sides are closing. In version 1 neither may have a credit left for END. */
    private boolean isPeerDone(Open now) {
        return now.receiver.peerClosed() || (closing && now.connection.receivePath.isPeerClosing());
    }

    /** Schedules a keepalive while pieces wait for a receive, so that their sender does not time out. */
    private void remindIfHolding(Open now) {
        O2ibMessage piece = now.receiver.oldestHeld();
        if (piece != null) {
            long nanos = Math.max(
                    EndpointFraming.senderTimeoutNanos(piece) / REMINDERS_PER_TIMEOUT, SHORTEST_REMINDER_NANOS);
            reminder = session.after(nanos, () -> {
                reminder = null;
                now.connection.keepAlive();
            });
        }
    }

    private void end(IOException cause) {
        Reason reason = Failures.reason(cause);
        boolean ownFault = reason == Reason.MESSAGE_TOO_LONG || reason == Reason.PROTOCOL;
        if (open != null && (open.sender.isEndDelivered() || isPeerDone(open)) && !ownFault) {
            session.ended();
        } else {
            session.fail(open == null ? cause : open.connection.explain(cause));
        }
    }

    private static void deliverLeftovers(PieceReceiver receiver) {
        try {
            receiver.deliver();
        } catch (IOException _) {
            // The receive that was too short has been failed with this cause, and the connection has already ended.
        }
    }

    @Override
    public void close() {
        closing = true;
        Objects.requireNonNull(open).receiver.dropAll();
        session.wake();
    }

    @Override
    public void release() {
        released = true;
        if (dialer != null) {
            dialer.close();
        }
        if (reminder != null) {
            reminder.cancel();
        }
        if (linger != null) {
            linger.cancel();
        }
        if (open != null) {
            open.receiver.onDisconnected();
            open.connection.close();
        }
    }

    @Override
    public void discard() {
        if (open != null) {
            open.connection.discard();
            open = null;
        }
    }

    @Override
    public void describe(Map<String, String> details) {
        if (open != null) {
            open.connection.describe(details);
        }
    }
}
