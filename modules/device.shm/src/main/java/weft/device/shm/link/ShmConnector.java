package weft.device.shm.link;

import java.util.List;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PeerUser;
import weft.device.shm.system.ShmFailures;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Connects a link and sends its greeting, without blocking. While the listener's backlog is full, or too many
 * descriptors are in flight, it tries again on a timer until the link is closed.
 */
final class ShmConnector implements Runnable {
    private static final long FIRST_DELAY_NANOS = 1_000_000;
    private static final long LONGEST_DELAY_NANOS = 100_000_000;

    private final ShmSockets sockets;
    private final ShmLink link;
    private final String peer;
    private final List<String> names;
    private final ShmMessage greeting;
    private long delayNanos = FIRST_DELAY_NANOS;
    private int socket = -1;
    private boolean connected;

    ShmConnector(ShmSockets sockets, ShmLink link, String peer, List<String> names, ShmMessage greeting) {
        this.sockets = sockets;
        this.link = link;
        this.peer = peer;
        this.names = names;
        this.greeting = greeting;
    }

    @Override
    public void run() {
        try {
            if (link.ending() == null) {
                if (!connect() || !greet()) {
                    delayNanos = Math.min(2 * delayNanos, LONGEST_DELAY_NANOS);
                    sockets.retry(this, delayNanos);
                    return;
                }
                link.onDialled(socket);
                socket = -1;
            }
        } catch (SystemCallException e) {
            link.endLater(ShmFailures.of("reach the socket of " + peer, e));
        } catch (DeviceException e) {
            link.endLater(e);
        }
        Linux.close(socket);
        greeting.closeFiles();
    }

    private boolean connect() throws SystemCallException, DeviceException {
        if (connected) {
            return true;
        }
        if (socket < 0) {
            socket = UnixSockets.open(UnixSockets.Type.PACKETS);
        }
        for (String name : names) {
            int error = UnixSockets.connect(socket, sockets.names.resolve(name));
            if (error == Errno.EAGAIN) {
                return false;
            }
            if (error == 0) {
                sockets.users.check(new PeerUser.Known(UnixSockets.peer(socket).userId()));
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
        int error = greeting.send(socket, null);
        return switch (error) {
            case 0, Errno.EPIPE, Errno.ECONNRESET -> true;
            case Errno.EAGAIN, Errno.ETOOMANYREFS -> false;
            default -> throw new SystemCallException("sendmsg", error);
        };
    }
}
