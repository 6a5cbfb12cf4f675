package weft.sockets.link;

import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Delivers what has been written, before the process exits. Thread-safe. */
public final class Departure {
    private final SocketLinks links;
    private final Journal journal;
    private final long patienceNanos;
    private volatile Stage stage = Stage.RUNNING;

    private enum Stage {
        RUNNING,
        /** The program's shutdown hooks may still be using their sockets, and the JVM halts once they return. */
        BESIDE_HOOKS,
        LAST
    }

    /** {@code patienceNanos} is how long to wait for a peer that takes nothing. */
    Departure(SocketLinks links, Journal journal, long patienceNanos) {
        this.links = links;
        this.journal = journal;
        this.patienceNanos = patienceNanos;
    }

    /** With {@code last} the program's shutdown hooks have finished, so that its open sockets are closed. */
    public void begin(boolean last) {
        stage = last ? Stage.LAST : Stage.BESIDE_HOOKS;
        links.lines().close();
        List<SocketLink> open = links.snapshot();
        if (last) {
            open.forEach(link -> link.close(-1));
        }
        deliver(open);
    }

    /** A connection that is made too late to be looked after is reset, since it must not seem to end in order. */
    void onOpened(SocketLink link) {
        if (stage == Stage.LAST) {
            link.abort();
        }
    }

    /** Nobody else will wait for what a shutdown hook has written. */
    void onClosed(SocketLink link) {
        if (stage == Stage.BESIDE_HOOKS) {
            deliver(List.of(link));
            link.wire().awaitClosed();
        }
    }

    private void deliver(List<SocketLink> all) {
        boolean interrupted = Thread.interrupted(); // It would end every wait of a hand-over.
        Deadline deadline = Deadline.after(patienceNanos);
        List<SocketLink> closed = all.stream().filter(SocketLink::isClosed).toList();
        for (SocketLink link : closed) {
            if (!deadline.hasPassed()) {
                link.outbox().divert(links.handoverOf(link));
            }
        }
        long before = Long.MAX_VALUE;
        for (long left = waiting(all); left > 0 && left < before; left = waiting(all)) {
            before = left;
            Deadline round = Deadline.after(patienceNanos);
            all.forEach(link -> link.awaitSent(round.remaining()));
        }
        closed.forEach(this::giveUp);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static long waiting(List<SocketLink> all) {
        return all.stream().mapToLong(link -> link.outbox().waiting()).sum();
    }

    private void giveUp(SocketLink link) {
        int lost = link.outbox().waiting();
        if (lost > 0) {
            journal.warn(link.route() + " is reset at exit, since the peer has not taken its last " + lost
                    + " bytes; to wait longer, raise weft.sockets.exit_timeout");
            link.abort();
        }
    }

    /** Keeps daemon threads from seeing, and reporting, the closing of their sockets just before the JVM halts. */
    void holdIfExiting() {
        while (stage == Stage.LAST) {
            Thread.interrupted();
            LockSupport.park(this);
        }
    }
}
