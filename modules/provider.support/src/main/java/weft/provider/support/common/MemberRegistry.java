package weft.provider.support.common;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** A fabric's registry of its open endpoints, listeners and requests, and the source of their ids. Thread-safe. */
public final class MemberRegistry {
    private final AtomicLong lastId = new AtomicLong();
    private final Set<FabricMember> members = new LinkedHashSet<>();
    private boolean closed;

    /** Returns a new id for an endpoint or another line of the listing. */
    public long nextId() {
        return lastId.incrementAndGet();
    }

    /** Adds a member, unless the fabric is closed. */
    public synchronized void join(FabricMember member) throws FabricException {
        requireOpen();
        members.add(member);
    }

    public synchronized void leave(FabricMember member) {
        members.remove(member);
    }

    public synchronized List<FabricMember> all() {
        return List.copyOf(members);
    }

    public synchronized void requireOpen() throws FabricException {
        if (closed) {
            throw new FabricException(Reason.CLOSED, "the fabric has been closed");
        }
    }

    /** Refuses new members from now on. Returns false if the registry was closed already. */
    public synchronized boolean close() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }
}
