package weft.provider.support;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** A fabric's registry of its open endpoints, listeners and requests, and the source of their ids. Thread-safe. */
public final class Members {
    private final AtomicLong lastId = new AtomicLong();
    private final Set<Member> members = new LinkedHashSet<>();
    private boolean closed;

    /** Returns a new id for an endpoint or another line of the listing. */
    public long nextId() {
        return lastId.incrementAndGet();
    }

    /** Adds a member, unless the fabric is closed. */
    public synchronized void join(Member member) throws FabricException {
        requireOpen();
        members.add(member);
    }

    public synchronized void leave(Member member) {
        members.remove(member);
    }

    synchronized List<Member> all() {
        return List.copyOf(members);
    }

    synchronized void requireOpen() throws FabricException {
        if (closed) {
            throw new FabricException(Reason.CLOSED, "the fabric has been closed");
        }
    }

    synchronized boolean isClosed() {
        return closed;
    }

    /** Refuses new members from now on. Returns false if the registry was closed already. */
    synchronized boolean close() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }
}
