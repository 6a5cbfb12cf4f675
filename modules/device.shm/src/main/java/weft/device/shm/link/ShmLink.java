package weft.device.shm.link;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.PeerUser;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.queue.Pollable;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.system.ShmFailures;
import weft.linux.Epoll;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/**
 * A connection's Unix socket. It carries the handshake, grants and doorbells, and it ends when the peer dies.
 * Thread-safe: the device's thread reads the socket, and leaves the results for the queue pair to collect.
 */
public final class ShmLink {
    private final ShmSockets sockets;
    private final String peer;
    private Events events;
    private int socket = -1;
    private Phase phase = Phase.UNDIALLED;
    private @Nullable Pollable owner;
    private @Nullable ShmChannel offered;
    private Host.@Nullable Timer deadline;
    private @Nullable List<PeerMapping> arrivals;
    private boolean refusesMappings;
    private volatile boolean established;
    private volatile @Nullable DeviceException ending;

    private enum Phase {
        UNDIALLED,
        AWAITING_GREETING,
        AWAITING_ANSWER,
        GREETED
    }

    /** Called on a device thread with no lock held. */
    public interface Events {
        Events NONE = (_, _) -> {};

        /** Takes the first message of an incoming link, or the answer on an outgoing one. */
        void onGreeting(ShmLink link, ShmMessage greeting);

        /** Called once, unless this side closes first. */
        default void onEnd(DeviceException cause) {}
    }

    /** Creates an outgoing link. {@code peer} is for error messages. */
    public ShmLink(ShmSockets sockets, String peer, Events events) {
        this.sockets = sockets;
        this.peer = peer;
        this.events = events;
    }

    /** Takes over an accepted socket, on the device's thread. */
    static void adopt(ShmSockets sockets, int socket, Events events) {
        ShmLink link = new ShmLink(sockets, "the peer", events);
        synchronized (link) {
            link.open(socket, Phase.AWAITING_GREETING);
        }
        link.onReady();
        synchronized (link) {
            if (link.phase == Phase.AWAITING_GREETING && link.ending == null) {
                sockets.silentLinks.add(link);
                link.deadline = sockets.host.schedule(sockets.handshakeNanos, link::closeIfSilent);
            }
        }
    }

    /** Connects to the first name that has a listener, and sends a greeting. Takes over the greeting's descriptors. */
    public void dial(List<String> names, ShmMessage greeting) {
        new Connector(names, greeting).run();
    }

    /** Takes over a socket on which the greeting has been sent. */
    private synchronized void onDialled(int connected) {
        if (ending == null) {
            open(connected, Phase.AWAITING_ANSWER);
        } else {
            Linux.close(connected);
        }
    }

    private void open(int connected, Phase first) {
        socket = connected;
        phase = first;
        try {
            sockets.thread().watch(socket, Epoll.READABLE, _ -> onReady());
        } catch (SystemCallException e) {
            endLater(ShmFailures.of("watch the socket to " + peer, e));
        } catch (DeviceException e) {
            endLater(e);
        }
    }

    public synchronized void reportTo(Events next) {
        events = next;
    }

    public synchronized void setOwner(Pollable member) {
        owner = member;
    }

    public boolean isEstablished() {
        return established;
    }

    /** Why the link is over, or null. */
    public @Nullable DeviceException ending() {
        return ending;
    }

    /** Hands over the channel that came with the greeting, unless the link has ended. */
    public synchronized @Nullable ShmChannel takeChannel() {
        ShmChannel channel = offered;
        offered = null;
        return channel;
    }

    /** Hands over the regions that were granted since the last call. Returns null if none were granted or revoked. */
    public synchronized @Nullable List<PeerMapping> takeMappings() {
        List<PeerMapping> taken = arrivals;
        arrivals = null;
        return taken;
    }

    public synchronized void refuseMappings() {
        refusesMappings = true;
        if (arrivals != null) {
            arrivals.forEach(PeerMapping::unmap);
            arrivals = null;
        }
    }

    /** Sends an acceptance and closes its descriptors. Returns false if the caller has gone. */
    public synchronized boolean accept(ShmMessage acceptance) {
        int error = send(acceptance);
        acceptance.closeFiles();
        if (error == Errno.ETOOMANYREFS) {
            error = send(acceptance); // Retry without the grants. The regions are still reachable through the ring.
        }
        established = error == 0;
        return established;
    }

    /** Returns 0 or an error number. */
    public synchronized int send(ShmMessage message) {
        return socket < 0 ? Errno.EPIPE : message.send(socket, null);
    }

    /** Wakes the peer. A full socket is no failure, because any unread message wakes the peer too. */
    public synchronized void sendDoorbell() {
        if (socket >= 0) {
            UnixSockets.sendByte(socket, (byte) 0);
        }
    }

    public synchronized void close() {
        if (ending == null) {
            events = Events.NONE;
            Pollable member = owner;
            shut(new DeviceException(Fault.UNREACHABLE, "the connection was closed on this side"));
            if (member != null && !member.isClosed()) {
                sockets.host.execute(member::requestPoll); // Deferred, because this thread may hold locks.
            }
        }
    }

    private synchronized void closeIfSilent() {
        if (phase == Phase.AWAITING_GREETING) {
            close();
        }
    }

    /** Ends the link from a thread that may hold locks. */
    private void endLater(DeviceException cause) {
        sockets.host.execute(() -> end(cause));
    }

    private void end(DeviceException cause) {
        Events told;
        Pollable member;
        synchronized (this) {
            if (ending != null) {
                return;
            }
            shut(cause);
            told = events;
            member = owner;
        }
        if (member != null) {
            member.requestPoll(); // Before the event, so that a poll from the event's handler finds what the peer left.
        }
        told.onEnd(cause);
    }

    private void shut(DeviceException cause) {
        ending = cause;
        cancelDeadline();
        sockets.forget(socket);
        Linux.close(socket);
        socket = -1;
        if (offered != null) {
            offered.unmap();
            offered = null;
        }
        if (owner == null) {
            refuseMappings();
        }
    }

    private void onReady() {
        ShmMessage greeting;
        Events told;
        Pollable member;
        try {
            synchronized (this) {
                greeting = socket < 0 ? null : receive(sockets.inbox());
                told = events;
                member = owner;
            }
        } catch (DeviceException e) {
            end(e);
            return;
        }
        if (member != null) {
            member.requestPoll();
        }
        if (greeting != null) {
            told.onGreeting(this, greeting);
        }
    }

    /** Takes one message, and returns it if it is a greeting or an answer. */
    private @Nullable ShmMessage receive(UnixMessage inbox) throws DeviceException {
        try {
            int length = inbox.receive(socket);
            if (length == -Errno.EAGAIN || (length == 1 && phase != Phase.AWAITING_GREETING)) {
                return null;
            }
            if (length == -Errno.EMSGSIZE) {
                throw new IOException("a message is too long");
            }
            if (length <= 0 && phase == Phase.AWAITING_ANSWER) {
                throw new DeviceException(
                        Fault.UNREACHABLE,
                        peer
                                + " hung up without an answer: it has died, or its Weft has another shared-memory layout; use the same Weft on both sides, or another device");
            }
            if (length <= 0) {
                throw new DeviceException(Fault.UNREACHABLE, peer + " closed the connection or died");
            }
            return admit(ShmMessage.decode(inbox.data(), length), inbox);
        } catch (DeviceException e) {
            throw e;
        } catch (SystemCallException e) {
            throw ShmFailures.of("map the shared memory of " + peer, e);
        } catch (IOException e) {
            throw new DeviceException(Fault.PROTOCOL, peer + " broke the shm protocol: " + e.getMessage(), e);
        } finally {
            inbox.closeDescriptors();
        }
    }

    private @Nullable ShmMessage admit(ShmMessage message, UnixMessage inbox) throws IOException {
        Phase expected = switch (message.type) {
            case REQUEST, CALL, KNOCK -> Phase.AWAITING_GREETING;
            case ACCEPT, REJECT, DENY -> Phase.AWAITING_ANSWER;
            case GRANT -> phase == Phase.AWAITING_GREETING ? Phase.GREETED : phase;
            case OFFER -> Phase.UNDIALLED;
        };
        if (phase != expected) {
            throw new IOException("a message of the type " + message.type + " is out of place");
        }
        if (message.type == ShmMessage.Type.DENY) {
            throw sockets.users.refusalByPeer();
        }
        if (message.bringsChannel()) {
            offered = ShmMessage.joinChannel(inbox);
        }
        if (!refusesMappings) {
            arrivals = arrivals == null ? new ArrayList<>(2) : arrivals;
            addMappings(message, inbox, arrivals);
        }
        if (message.type == ShmMessage.Type.GRANT) {
            return null;
        }
        phase = Phase.GREETED;
        established = message.type == ShmMessage.Type.ACCEPT;
        cancelDeadline();
        return message;
    }

    /** Maps the granted regions. A grant replaces any with the same index, so the list is bounded. */
    private static void addMappings(ShmMessage message, UnixMessage inbox, List<PeerMapping> mappings)
            throws IOException {
        for (PeerMapping.Grant grant : message.grants) {
            int file = inbox.takeDescriptor();
            if (file < 0 && inbox.lostDescriptors()) {
                return;
            }
            try {
                PeerMapping mapping = PeerMapping.map(grant, file);
                for (int i = mappings.size() - 1; i >= 0; i--) {
                    if (mappings.get(i).index == mapping.index) {
                        mappings.remove(i).unmap();
                    }
                }
                mappings.add(mapping);
            } catch (SystemCallException _) {
                // The region is still reachable through the ring.
            } finally {
                Linux.close(file);
            }
        }
    }

    private void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
            sockets.silentLinks.remove(this);
        }
    }

    /**
     * Connects the link and sends its greeting, without blocking. While the listener's backlog is full, or too many
     * descriptors are in flight, it tries again on a timer until the link is closed.
     */
    private final class Connector implements Runnable {
        private static final long FIRST_DELAY_NANOS = 1_000_000;
        private static final long LONGEST_DELAY_NANOS = 100_000_000;

        private final List<String> names;
        private final ShmMessage greeting;
        private long delayNanos = FIRST_DELAY_NANOS;
        private int dialling = -1;
        private boolean connected;

        Connector(List<String> names, ShmMessage greeting) {
            this.names = names;
            this.greeting = greeting;
        }

        @Override
        public void run() {
            try {
                if (ending == null) {
                    if (!connect() || !greet()) {
                        delayNanos = Math.min(2 * delayNanos, LONGEST_DELAY_NANOS);
                        sockets.retry(this, delayNanos);
                        return;
                    }
                    onDialled(dialling);
                    dialling = -1;
                }
            } catch (SystemCallException e) {
                endLater(ShmFailures.of("reach the socket of " + peer, e));
            } catch (DeviceException e) {
                endLater(e);
            }
            Linux.close(dialling);
            greeting.closeFiles();
        }

        private boolean connect() throws SystemCallException, DeviceException {
            if (connected) {
                return true;
            }
            if (dialling < 0) {
                dialling = UnixSockets.open(UnixSockets.Type.PACKETS);
            }
            for (String name : names) {
                int error = UnixSockets.connect(dialling, sockets.names.resolve(name));
                if (error == Errno.EAGAIN) {
                    return false;
                }
                if (error == 0) {
                    sockets.users.check(
                            new PeerUser.Known(UnixSockets.peer(dialling).userId()));
                    connected = true;
                    return true;
                }
                if (error != Errno.ECONNREFUSED && error != Errno.ENOENT) {
                    throw new SystemCallException("connect", error);
                }
            }
            throw new DeviceException(Fault.NO_LISTENER, "cannot connect to " + peer + ": nobody listens there on shm");
        }

        /** Returns false if the send must be retried. If the listener has hung up, the link reads the reason later. */
        private boolean greet() throws SystemCallException {
            int error = greeting.send(dialling, null);
            return switch (error) {
                case 0, Errno.EPIPE, Errno.ECONNRESET -> true;
                case Errno.EAGAIN, Errno.ETOOMANYREFS -> false;
                default -> throw new SystemCallException("sendmsg", error);
            };
        }
    }
}
