package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;

/** A {@code MESSAGE} endpoint on a connection of its own. */
final class EndpointLink implements MessageLink {
    // How long the side that was told of the end leaves it to the other to disconnect, whose send is yet to be
    // acknowledged.
    private static final long LINGER_NANOS = 2_000_000_000;
    private static final int REMINDERS_PER_TIMEOUT = 4;
    private static final long SHORTEST_REMINDER_NANOS = 1_000_000;

    /** How the link comes by its connection. */
    interface Opening {
        void start() throws IOException;

        /** Hands the connection over, or returns null if there is none yet. */
        @Nullable
        Connection poll() throws IOException;

        /** Gives up what has not been handed over. */
        void close();
    }

    private record Open(Connection connection, Sender sender, Receiver receiver) {}

    private final Session session;
    private final Site site;
    private final Opening opening;
    private @Nullable Open open;
    private Host.@Nullable Timer reminder;
    private Host.@Nullable Timer linger;
    private boolean established;
    private boolean closing;
    private boolean saidClosing;
    private boolean saidTooLong;
    private boolean released;

    EndpointLink(Session session, Site site, Opening opening) {
        this.session = session;
        this.site = site;
        this.opening = opening;
    }

    @Override
    public void start() throws IOException {
        opening.start();
    }

    @Override
    public boolean sendNow(MemorySegment source, long offset, int length) {
        Open now = open;
        return now != null && !released && !now.receiver.peerClosed() && now.sender.sendNow(source, offset, length);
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
        Connection made = open == null ? opening.poll() : null;
        if (made != null) {
            Sender sender = new Sender(made, session.sends(), site.tuning().timeoutNanos());
            open = new Open(made, sender, new Receiver(made, session.receives()));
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

    private void exchange(Open now) throws IOException {
        Message piece = now.connection.inbox.next();
        if (piece == null || !now.receiver.deliverAtOnce(piece)) {
            exchangeTheRest(now, piece);
        } else if (closing || !session.sends().isEmpty() || !now.connection.isAtRest()) {
            exchangeTheRest(now, null);
        }
    }

    private void exchangeTheRest(Open now, @Nullable Message first) throws IOException {
        Connection connection = now.connection;
        connection.reap();
        if (first != null) {
            now.receiver.onArrival(first);
        }
        for (Message piece = connection.inbox.next(); piece != null; piece = connection.inbox.next()) {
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
        if (closing && now.sender.end()) {
            session.ended();
            return;
        }
        if (closing && !saidClosing && (!session.sends().isEmpty() || !now.sender.hasRoom())) {
            saidClosing = true;
            connection.sayClosing();
        }
        connection.push();
        if (isPeerDone(now)) {
            awaitDisconnection();
        } else if (reminder == null) {
            remindIfHolding(now);
        }
    }

    /** Two sides that both close owe each other nothing, and in version 1 may have spent their last credits to say so. */
    private boolean isPeerDone(Open now) {
        return now.receiver.peerClosed() || (closing && now.connection.inbox.isPeerClosing());
    }

    private void awaitDisconnection() {
        if (linger == null) {
            linger = session.after(LINGER_NANOS, session::ended);
        }
    }

    /** A peer whose messages wait for a receive hears from this side within its time-out, and so goes on waiting. */
    private void remindIfHolding(Open now) {
        Message piece = now.receiver.oldestHeld();
        if (piece != null) {
            long nanos = Math.max(Framing.senderTimeoutNanos(piece) / REMINDERS_PER_TIMEOUT, SHORTEST_REMINDER_NANOS);
            reminder = session.after(nanos, () -> {
                reminder = null;
                now.connection.keepAlive();
            });
        }
    }

    private void end(IOException cause) {
        Reason reason = Failures.reason(cause);
        boolean ownFault = reason == Reason.MESSAGE_TOO_LONG || reason == Reason.PROTOCOL;
        if (open != null && isPeerDone(open) && !ownFault) {
            session.ended();
        } else {
            session.fail(open == null ? cause : open.connection.explain(cause));
        }
    }

    private static void deliverLeftovers(Receiver receiver) {
        try {
            receiver.deliver();
        } catch (IOException _) {
            // A receive that was too short has been failed with that cause, and the connection is over already.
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
        opening.close();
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
