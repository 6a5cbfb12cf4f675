package weft.device.shm.link;

import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.device.shm.system.ShmFailures;
import weft.device.shm.system.SocketNames;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/**
 * What the sockets of one device share: their names, the users that they admit, and the thread that reads them. The
 * thread starts with the first socket. Thread-safe.
 */
public final class ShmSockets {
    private static final int FIRST_NUMBER = 2;
    private static final int NUMBERS = (1 << 24) - 1 - FIRST_NUMBER;

    public final Host host;
    public final SocketNames names;
    public final AllowedUsers users;
    public final long handshakeNanos;

    /** The incoming links that have not yet sent a greeting, and so have no other owner. */
    final Set<ShmLink> silentLinks = ConcurrentHashMap.newKeySet();

    private final Set<Runnable> retrying = ConcurrentHashMap.newKeySet();
    private long gid;
    private int numbered;
    private volatile @Nullable EpollThread thread;
    private @Nullable UnixMessage inbox;
    private volatile boolean closed;

    public ShmSockets(Host host, SocketNames names, AllowedUsers users, Duration handshakeTime) {
        this.host = host;
        this.names = names;
        this.users = users;
        handshakeNanos = handshakeTime.toNanos();
    }

    synchronized EpollThread thread() throws DeviceException {
        requireOpen();
        EpollThread running = thread;
        if (running == null) {
            try {
                running = EpollThread.start("weft-shm");
            } catch (SystemCallException e) {
                throw ShmFailures.of("start the shm device's thread", e);
            }
            thread = running;
        }
        return running;
    }

    /** The buffer that the device's thread receives into. For that thread alone. */
    public UnixMessage inbox() {
        if (inbox == null) {
            inbox = new UnixMessage(Arena.ofAuto(), ShmMessage.LONGEST);
        }
        return inbox;
    }

    public void forget(int socket) {
        EpollThread running = thread;
        if (running != null) {
            running.forget(socket);
        }
    }

    /**
     * Binds a socket, and has the device's thread run a reader whenever the socket is readable.
     *
     * @return the reader, or null if the name is taken
     */
    public <T extends Runnable> @Nullable T listen(
            UnixSockets.Type type, String name, Function<SocketNames.Bound, T> newReader)
            throws DeviceException, SystemCallException {
        EpollThread running = thread();
        SocketNames.Bound bound = names.bind(type, name);
        if (bound == null) {
            return null;
        }
        try {
            if (type == UnixSockets.Type.DATAGRAM) {
                UnixSockets.identifySenders(bound.socket());
            } else {
                UnixSockets.listen(bound.socket());
            }
            T reader = newReader.apply(bound);
            running.watch(bound.socket(), Epoll.READABLE, _ -> reader.run());
            return reader;
        } catch (SystemCallException e) {
            bound.close();
            throw e;
        }
    }

    /** Runs a connector again after a delay, or when the device closes, so that it can give up its descriptors. */
    void retry(Runnable connector, long delayNanos) {
        retrying.add(connector);
        host.schedule(delayNanos, () -> retryNow(connector));
    }

    private void retryNow(Runnable connector) {
        if (retrying.remove(connector)) {
            connector.run();
        }
    }

    public synchronized QueuePairAddress nextAddress() {
        while (gid == 0) {
            gid = host.randomLong();
        }
        numbered = (numbered + 1) % NUMBERS;
        return ShmMessage.address(gid, FIRST_NUMBER + numbered);
    }

    public void requireOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the shm device has been closed");
        }
    }

    /** Stops the thread, and closes the sockets that have no other owner. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        EpollThread running = thread;
        if (running != null) {
            running.close();
        }
        retrying.forEach(this::retryNow);
        silentLinks.forEach(ShmLink::close);
    }
}
