package weft.device.shm;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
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
final class Link {
    private final ShmSockets sockets;
    private final String peer;
    private Events events;
    private int socket = -1;
    private Phase phase = Phase.UNDIALLED;
    private @Nullable Source owner;
    private @Nullable Channel offered;
    private Host.@Nullable Timer deadline;
    private @Nullable List<Window> arrivals;
    private boolean refusesWindows;
    private volatile boolean established;
    private volatile @Nullable DeviceException ending;

    private enum Phase {
        UNDIALLED,
        AWAITING_GREETING,
        AWAITING_ANSWER,
        GREETED
    }

    /** Called on a device thread with no lock held. */
    interface Events {
        Events NONE = (_, _) -> {};

        /** Takes the first message of an incoming link, or the answer on an outgoing one. */
        void onGreeting(Link link, Message greeting);

        /** Called once, unless this side closes first. */
        default void onEnd(DeviceException cause) {}
    }

    /** Creates an outgoing link. {@code peer} is for error messages. */
    Link(ShmSockets sockets, String peer, Events events) {
        this.sockets = sockets;
        this.peer = peer;
        this.events = events;
    }

    /** Takes over an accepted socket, on the device's thread. */
    static void adopt(ShmSockets sockets, int socket, Events events) {
        Link link = new Link(sockets, "the peer", events);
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
    void dial(List<String> names, Message greeting) {
        new Dialler(sockets, this, peer, names, greeting).run();
    }

    /** Takes over a socket on which the greeting has been sent. */
    synchronized void onDialled(int connected) {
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
            endLater(Failures.of("watch the socket to " + peer, e));
        } catch (DeviceException e) {
            endLater(e);
        }
    }

    synchronized void reportTo(Events next) {
        events = next;
    }

    synchronized void ringOnNews(Source source) {
        owner = source;
    }

    boolean isEstablished() {
        return established;
    }

    /** Why the link is over, or null. */
    @Nullable
    DeviceException ending() {
        return ending;
    }

    /** Hands over the channel that came with the greeting, unless the link has ended. */
    synchronized @Nullable Channel takeChannel() {
        Channel channel = offered;
        offered = null;
        return channel;
    }

    /** Hands over the regions that were granted since the last call. Returns null if none were granted or revoked. */
    synchronized @Nullable List<Window> takeWindows() {
        List<Window> taken = arrivals;
        arrivals = null;
        return taken;
    }

    synchronized void refuseWindows() {
        refusesWindows = true;
        if (arrivals != null) {
            arrivals.forEach(Window::unmap);
            arrivals = null;
        }
    }

    /** Sends an acceptance and closes its descriptors. Returns false if the caller has gone. */
    synchronized boolean accept(Message acceptance) {
        int error = send(acceptance);
        acceptance.closeFiles();
        if (error == Errno.ETOOMANYREFS) {
            error = send(acceptance); // Retry without the grants. The regions are still reachable through the ring.
        }
        established = error == 0;
        return established;
    }

    /** Returns 0 or an error number. */
    synchronized int send(Message message) {
        return socket < 0 ? Errno.EPIPE : message.send(socket, null);
    }

    /** Wakes the peer. A full socket is no failure, because any unread message wakes the peer too. */
    synchronized void ringPeer() {
        if (socket >= 0) {
            UnixSockets.sendByte(socket, (byte) 0);
        }
    }

    synchronized void close() {
        if (ending == null) {
            events = Events.NONE;
            Source source = owner;
            shut(new DeviceException(Fault.UNREACHABLE, "the connection was closed on this side"));
            if (source != null && !source.isClosed()) {
                sockets.host.execute(source::ring); // Deferred, because this thread may hold locks.
            }
        }
    }

    private synchronized void closeIfSilent() {
        if (phase == Phase.AWAITING_GREETING) {
            close();
        }
    }

    /** Ends the link from a thread that may hold locks. */
    void endLater(DeviceException cause) {
        sockets.host.execute(() -> end(cause));
    }

    private void end(DeviceException cause) {
        Events told;
        Source source;
        synchronized (this) {
            if (ending != null) {
                return;
            }
            shut(cause);
            told = events;
            source = owner;
        }
        if (source != null) {
            source.ring(); // Before the event, so that a poll from the event's handler finds what the peer left.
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
            refuseWindows();
        }
    }

    private void onReady() {
        Message greeting;
        Events told;
        Source source;
        try {
            synchronized (this) {
                greeting = socket < 0 ? null : receive(sockets.inbox());
                told = events;
                source = owner;
            }
        } catch (DeviceException e) {
            end(e);
            return;
        }
        if (source != null) {
            source.ring();
        }
        if (greeting != null) {
            told.onGreeting(this, greeting);
        }
    }

    /** Takes one message, and returns it if it is a greeting or an answer. */
    private @Nullable Message receive(UnixMessage inbox) throws DeviceException {
        try {
            int length = inbox.receive(socket);
            if (length == -Errno.EAGAIN || (length == 1 && phase != Phase.AWAITING_GREETING)) {
                return null;
            }
            if (length == -Errno.EMSGSIZE) {
                throw new IOException("a message is too long");
            }
            if (length <= 0) {
                throw new DeviceException(Fault.UNREACHABLE, peer + " closed the connection or died");
            }
            return admit(Message.decode(inbox.data(), length), inbox);
        } catch (DeviceException e) {
            throw e;
        } catch (SystemCallException e) {
            throw Failures.of("map the shared memory of " + peer, e);
        } catch (IOException e) {
            throw new DeviceException(Fault.PROTOCOL, peer + " broke the shm protocol: " + e.getMessage(), e);
        } finally {
            inbox.closeDescriptors();
        }
    }

    private @Nullable Message admit(Message message, UnixMessage inbox) throws IOException {
        Phase expected = switch (message.type) {
            case REQUEST, CALL, KNOCK -> Phase.AWAITING_GREETING;
            case ACCEPT, REJECT, DENY -> Phase.AWAITING_ANSWER;
            case GRANT -> phase == Phase.AWAITING_GREETING ? Phase.GREETED : phase;
            case OFFER -> Phase.UNDIALLED;
        };
        if (phase != expected) {
            throw new IOException("a message of the type " + message.type + " is out of place");
        }
        if (message.type == Message.Type.DENY) {
            throw sockets.users.refusalByPeer();
        }
        if (message.bringsChannel()) {
            offered = Message.joinChannel(inbox);
        }
        if (!refusesWindows) {
            arrivals = arrivals == null ? new ArrayList<>(2) : arrivals;
            addWindows(message, inbox, arrivals);
        }
        if (message.type == Message.Type.GRANT) {
            return null;
        }
        phase = Phase.GREETED;
        established = message.type == Message.Type.ACCEPT;
        cancelDeadline();
        return message;
    }

    /** Maps the granted regions. A grant replaces any with the same index, so the list is bounded. */
    private static void addWindows(Message message, UnixMessage inbox, List<Window> windows) throws IOException {
        for (Window.Grant grant : message.grants) {
            int file = inbox.takeDescriptor();
            if (file < 0 && inbox.lostDescriptors()) {
                return;
            }
            try {
                Window window = Window.map(grant, file);
                for (int i = windows.size() - 1; i >= 0; i--) {
                    if (windows.get(i).index == window.index) {
                        windows.remove(i).unmap();
                    }
                }
                windows.add(window);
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
}
