package weft.device.shm.reliable;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.device.shm.link.ShmLink;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.ShmRegion;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.system.ShmFailures;
import weft.linux.SystemCallException;

/** Connects a reliable pair, and gives it its {@link ShmConnection}. Needs the work queue's lock. */
public final class ShmHandshake {
    private final ShmReliablePair pair;
    private final ShmSockets sockets;

    /** Null if a connection id connects the pair, and not an exchanged address. */
    private final @Nullable CallRouter router;

    private final List<ShmRegion> forPeer = new ArrayList<>(2);
    private @Nullable ShmLink link;

    // For a pair that connects from an exchanged address.
    private @Nullable QueuePairAddress peer;
    private @Nullable PathOptions options;
    private @Nullable ShmLink knock;
    private Host.@Nullable Timer deadline;
    private volatile boolean overdue;

    ShmHandshake(ShmReliablePair pair, ShmSockets sockets, @Nullable CallRouter router) {
        this.pair = pair;
        this.sockets = sockets;
        this.router = router;
    }

    ShmRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        ShmRegion region = pair.regions.allocate(size, access);
        if (link == null) {
            forPeer.add(region);
        }
        return region;
    }

    /** Creates the channel and sends it, with a greeting, to whoever listens under one of these names. */
    public void dial(ShmLink outgoing, List<String> names, ShmMessage greeting, PathOptions path)
            throws DeviceException {
        requireUnused();
        ShmChannel channel;
        try {
            channel = greeting.createChannel(sockets.host.randomLong());
        } catch (SystemCallException e) {
            greeting.closeFiles();
            throw ShmFailures.of("create the shared memory of a connection", e);
        }
        attach(outgoing, channel, greeting, path);
        outgoing.dial(names, greeting);
    }

    /** Joins the channel that came with a greeting, and accepts it. Returns false if the caller has gone. */
    public boolean answer(ShmLink incoming, ShmMessage acceptance, PathOptions path) {
        requireUnused();
        ShmChannel channel = incoming.takeChannel();
        if (channel == null) {
            return false;
        }
        attach(incoming, channel, acceptance, path);
        return incoming.accept(acceptance);
    }

    private void requireUnused() {
        pair.requireOpen();
        if (link != null) {
            throw new IllegalStateException("the queue pair is already connected");
        }
    }

    private void attach(ShmLink used, ShmChannel channel, ShmMessage handshake, PathOptions path) {
        ShmConnection connection = new ShmConnection(pair, used, channel, path);
        for (ShmRegion region : forPeer) {
            connection.grants.grantExclusively(region, handshake);
        }
        forPeer.clear();
        link = used;
        used.setOwner(pair);
        pair.attach(connection);
    }

    /**
     * Of two pairs, the one with the lower address calls. The other sends a KNOCK, only to learn whether its peer
     * exists.
     */
    void connect(QueuePairAddress remote, PathOptions path) throws DeviceException {
        if (router == null || peer != null) {
            throw new IllegalStateException("the queue pair is already connected, or belongs to an identifier");
        }
        int order = CallRouter.compare(pair.address(), remote);
        if (order == 0) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot connect a queue pair to itself: create a second one");
        }
        ShmLink outgoing = new ShmLink(sockets, "queue pair " + remote.number(), ShmLink.Events.NONE);
        List<String> names = List.of(CallRouter.name(remote));
        ShmMessage greeting = new ShmMessage(order < 0 ? ShmMessage.Type.CALL : ShmMessage.Type.KNOCK);
        greeting.pairs = new ShmMessage.Pairs(pair.address(), remote.number());
        if (order < 0) {
            dial(outgoing, names, greeting, path);
        }
        peer = remote;
        options = path;
        pair.onPollRequested(); // The call may be waiting already.
        if (link == null && !pair.hasFailed()) {
            knock = outgoing;
            outgoing.setOwner(pair);
            outgoing.dial(names, greeting);
        }
    }

    /** Answers the peer's call if it has arrived. Returns why the connection has ended, or null. */
    @Nullable
    DeviceException advance() {
        if (link == null && router != null && peer != null && options != null) {
            ShmLink call = router.takeCall(pair, peer);
            if (call != null && !answer(call, new ShmMessage(ShmMessage.Type.ACCEPT), options)) {
                return new DeviceException(Fault.UNREACHABLE, "the peer's queue pair went away while connecting");
            }
        }
        if (link != null) {
            closeKnock();
        }
        ShmLink current = link != null ? link : knock;
        if (overdue && (link == null || !link.isEstablished())) {
            return new DeviceException(Fault.UNREACHABLE, "the peer's queue pair did not connect to this one in time");
        }
        return current == null ? null : current.ending();
    }

    void requireConnecting() {
        boolean connecting = router != null ? peer != null : link != null && link.isEstablished();
        if (!connecting && !pair.hasFailed()) {
            throw new IllegalStateException("the queue pair is not connected");
        }
    }

    /** Limits how long posts wait for the peer to connect. */
    void startDeadline() {
        if (deadline == null) {
            deadline = sockets.host.schedule(sockets.handshakeNanos, () -> {
                overdue = true;
                pair.requestPoll();
            });
        }
    }

    void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel();
        }
    }

    /** Refuses any peer that still tries to connect. */
    void stop() {
        cancelDeadline();
        closeKnock();
        if (router != null) {
            router.remove(pair);
        }
    }

    /** Closes the link, unless a connection id owns it. */
    void close() {
        if (router != null && link != null) {
            link.close();
        }
    }

    private void closeKnock() {
        if (knock != null) {
            knock.close();
            knock = null;
        }
    }
}
