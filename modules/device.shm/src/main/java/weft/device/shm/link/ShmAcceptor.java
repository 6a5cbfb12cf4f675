package weft.device.shm.link;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.shm.system.ShmFailures;
import weft.device.shm.system.SocketNames;
import weft.linux.Epoll;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * A listening socket. It refuses users who are not allowed, and makes a {@link ShmLink} of every other connection.
 * Thread-safe.
 */
public final class ShmAcceptor implements Runnable {
    private static final long PAUSE_NANOS = 50_000_000;

    private final ShmSockets sockets;
    private final SocketNames.Bound bound;
    private final ShmLink.Events events;
    private boolean closed;

    private ShmAcceptor(ShmSockets sockets, SocketNames.Bound bound, ShmLink.Events events) {
        this.sockets = sockets;
        this.bound = bound;
        this.events = events;
    }

    /** Returns null if the name is taken. */
    public static @Nullable ShmAcceptor open(ShmSockets sockets, String name, ShmLink.Events events)
            throws DeviceException {
        try {
            return sockets.listen(UnixSockets.Type.PACKETS, name, bound -> new ShmAcceptor(sockets, bound, events));
        } catch (SystemCallException e) {
            throw ShmFailures.of("listen at " + sockets.names.resolve(name), e);
        }
    }

    public synchronized void close() {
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
            ShmLink.adopt(sockets, socket, events);
        } else {
            new ShmMessage(ShmMessage.Type.DENY).send(socket, null);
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
