package weft.device.shm;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/** A listening socket. It turns away other users, and makes a {@link Link} of every other connection. Thread-safe. */
final class Acceptor {
    private static final long PAUSE_NANOS = 50_000_000;

    private final ShmDevice device;
    private final Names.Bound bound;
    private final Link.Events events;
    private boolean closed;

    private Acceptor(ShmDevice device, Names.Bound bound, Link.Events events) {
        this.device = device;
        this.bound = bound;
        this.events = events;
    }

    /** Returns null if the name is taken. */
    static @Nullable Acceptor open(ShmDevice device, String name, Link.Events events) throws DeviceException {
        EpollThread thread = device.thread();
        Names.Bound bound = null;
        try {
            bound = device.names().bind(UnixSockets.Type.PACKETS, name);
            if (bound == null) {
                return null;
            }
            Acceptor acceptor = new Acceptor(device, bound, events);
            UnixSockets.listen(bound.socket());
            thread.watch(bound.socket(), Epoll.READABLE, _ -> acceptor.onReady());
            return acceptor;
        } catch (SystemCallException e) {
            if (bound != null) {
                bound.close();
            }
            throw Failures.of("listen at " + device.names().resolve(name), e);
        }
    }

    synchronized void close() {
        if (!closed) {
            closed = true;
            device.forget(bound.socket());
            bound.close();
        }
    }

    private void onReady() {
        int socket = accept();
        if (socket < 0) {
            return;
        }
        if (isAllowed(socket)) {
            Link.adopt(device, socket, events);
        } else {
            new Message(Message.Type.DENY).send(socket, null);
            Linux.close(socket);
        }
    }

    private synchronized int accept() {
        try {
            return closed ? -1 : UnixSockets.accept(bound.socket());
        } catch (SystemCallException _) {
            // Out of descriptors. Callers wait in the backlog, and we must not spin meanwhile.
            watch(0);
            device.host().schedule(PAUSE_NANOS, () -> watch(Epoll.READABLE));
            return -1;
        }
    }

    private synchronized void watch(int flags) {
        try {
            if (!closed) {
                device.thread().change(bound.socket(), flags);
            }
        } catch (IOException _) {
            // The device has been closed.
        }
    }

    private boolean isAllowed(int socket) {
        try {
            return device.users().allows(UnixSockets.peer(socket).userId());
        } catch (SystemCallException _) {
            return false;
        }
    }
}
