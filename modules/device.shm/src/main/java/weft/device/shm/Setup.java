package weft.device.shm;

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
import weft.linux.SystemCallException;

/** Connects a reliable pair, and gives it its {@link Session}. Needs the work queue's lock. */
final class Setup {
    private final ShmReliablePair pair;
    private final ShmSockets sockets;

    /** Null if a connection id connects the pair, and not an exchanged address. */
    private final @Nullable Switchboard switchboard;

    private final List<Region> forPeer = new ArrayList<>(2);
    private @Nullable Link link;

    // For a pair that connects from an exchanged address.
    private @Nullable QueuePairAddress peer;
    private @Nullable PathOptions options;
    private @Nullable Link knock;
    private Host.@Nullable Timer deadline;
    private volatile boolean overdue;

    Setup(ShmReliablePair pair, ShmSockets sockets, @Nullable Switchboard switchboard) {
        this.pair = pair;
        this.sockets = sockets;
        this.switchboard = switchboard;
    }

    Region allocateForPeer(long size, Set<Access> access) throws DeviceException {
        Region region = pair.regions.allocate(size, access);
        if (link == null) {
            forPeer.add(region);
        }
        return region;
    }

    /** Creates the channel and sends it, with a greeting, to whoever listens under one of these names. */
    void dial(Link outgoing, List<String> names, Message greeting, PathOptions path) throws DeviceException {
        requireUnused();
        Channel channel;
        try {
            channel = greeting.createChannel(sockets.host.randomLong());
        } catch (SystemCallException e) {
            greeting.closeFiles();
            throw Failures.of("create the shared memory of a connection", e);
        }
        attach(outgoing, channel, greeting, path);
        outgoing.dial(names, greeting);
    }

    /** Joins the channel that came with a greeting, and accepts it. Returns false if the caller has gone. */
    boolean answer(Link incoming, Message acceptance, PathOptions path) {
        requireUnused();
        Channel channel = incoming.takeChannel();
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

    private void attach(Link used, Channel channel, Message handshake, PathOptions path) {
        Session session = new Session(pair, used, channel, path);
        for (Region region : forPeer) {
            session.grants.lendForGood(region, handshake);
        }
        forPeer.clear();
        link = used;
        used.ringOnNews(pair);
        pair.attach(session);
    }

    /**
     * Of two pairs, the one with the lower address calls. The other sends a KNOCK, only to learn whether its peer
     * exists.
     */
    void connect(QueuePairAddress remote, PathOptions path) throws DeviceException {
        if (switchboard == null || peer != null) {
            throw new IllegalStateException("the queue pair is already connected, or belongs to an identifier");
        }
        int order = Switchboard.compare(pair.address(), remote);
        if (order == 0) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot connect a queue pair to itself: create a second one");
        }
        Link outgoing = new Link(sockets, "queue pair " + remote.number(), Link.Events.NONE);
        List<String> names = List.of(Switchboard.name(remote));
        Message greeting = new Message(order < 0 ? Message.Type.CALL : Message.Type.KNOCK);
        greeting.pairs = new Message.Pairs(pair.address(), remote.number());
        if (order < 0) {
            dial(outgoing, names, greeting, path);
        }
        peer = remote;
        options = path;
        pair.onRung(); // The call may be waiting already.
        if (link == null && !pair.hasFailed()) {
            knock = outgoing;
            outgoing.ringOnNews(pair);
            outgoing.dial(names, greeting);
        }
    }

    /** Answers the peer's call if it has arrived. Returns why the connection has ended, or null. */
    @Nullable
    DeviceException advance() {
        if (link == null && switchboard != null && peer != null && options != null) {
            Link call = switchboard.takeCall(pair, peer);
            if (call != null && !answer(call, new Message(Message.Type.ACCEPT), options)) {
                return new DeviceException(Fault.UNREACHABLE, "the peer's queue pair went away while connecting");
            }
        }
        if (link != null) {
            closeKnock();
        }
        Link current = link != null ? link : knock;
        if (overdue && (link == null || !link.isEstablished())) {
            return new DeviceException(Fault.UNREACHABLE, "the peer's queue pair did not connect to this one in time");
        }
        return current == null ? null : current.ending();
    }

    void requireConnecting() {
        boolean connecting = switchboard != null ? peer != null : link != null && link.isEstablished();
        if (!connecting && !pair.hasFailed()) {
            throw new IllegalStateException("the queue pair is not connected");
        }
    }

    /** Limits how long posts wait for the peer to connect. */
    void startDeadline() {
        if (deadline == null) {
            deadline = sockets.host.schedule(sockets.handshakeNanos, () -> {
                overdue = true;
                pair.ring();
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
        if (switchboard != null) {
            switchboard.remove(pair);
        }
    }

    /** Closes the link, unless a connection id owns it. */
    void close() {
        if (switchboard != null && link != null) {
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
