package weft.device.shm;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.linux.Epoll;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * A listening socket. It refuses users who are not allowed, and makes a {@link Link} of every other connection.
 * Thread-safe.
 */
final class Acceptor implements Runnable {
    private static final long PAUSE_NANOS = 50_000_000;

    private final ShmSockets sockets;
    private final Names.Bound bound;
    private final Link.Events events;
    private boolean closed;

    private Acceptor(ShmSockets sockets, Names.Bound bound, Link.Events events) {
        this.sockets = sockets;
        this.bound = bound;
        this.events = events;
    }

    /** Returns null if the name is taken. */
    static @Nullable Acceptor open(ShmSockets sockets, String name, Link.Events events) throws DeviceException {
        try {
            return sockets.listen(UnixSockets.Type.PACKETS, name, bound -> new Acceptor(sockets, bound, events));
        } catch (SystemCallException e) {
            throw Failures.of("listen at " + sockets.names.resolve(name), e);
        }
    }

    synchronized void close() {
        if (!closed) {
            closed = true;
            sockets.forget(bound.socket());
            bound.close();
        }
    }

    /** Accepts one connection, on the device's thread. */
    @Override
    public void run() {
        int socket = accept();
        if (socket < 0) {
            return;
        }
        if (isAllowed(socket)) {
            Link.adopt(sockets, socket, events);
        } else {
            new Message(Message.Type.DENY).send(socket, null);
            Linux.close(socket);
        }
    }

    private synchronized int accept() {
        try {
            return closed ? -1 : UnixSockets.accept(bound.socket());
        } catch (SystemCallException _) {
            // The process is out of descriptors. Callers wait in the backlog, so pause instead of spinning.
            watch(0);
            sockets.host.schedule(PAUSE_NANOS, () -> watch(Epoll.READABLE));
            return -1;
        }
    }

    private synchronized void watch(int flags) {
        try {
            if (!closed) {
                sockets.thread().change(bound.socket(), flags);
            }
        } catch (IOException _) {
            // The device has been closed.
        }
    }

    private boolean isAllowed(int socket) {
        try {
            return sockets.users.allows(UnixSockets.peer(socket).userId());
        } catch (SystemCallException _) {
            return false;
        }
    }
}
