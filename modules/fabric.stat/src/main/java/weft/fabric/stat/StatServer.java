package weft.fabric.stat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import weft.linux.Epoll;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/**
 * Writes a snapshot of the tables to each client of an allowed user, and reads nothing. The server's own thread opens
 * the socket, so starting it does not delay the caller.
 */
final class StatServer {
    /** A socket's name is this, the process id, a slash, and a part that another user cannot take in advance. */
    static final String PREFIX = "@weft-stat/";

    static final int PIECE_BYTES = 32 * 1024;
    static final long PATIENCE_NANOS = 5_000_000_000L;
    static final long RETRY_NANOS = 1_000_000;

    private static final long PAUSE_NANOS = 100_000_000;

    private final Supplier<Map<String, List<Map<String, ?>>>> snapshots;
    private final IntPredicate allowed;
    private final Thread thread;
    private int listener = -1;
    private volatile boolean stopped;

    private StatServer(Supplier<Map<String, List<Map<String, ?>>>> snapshots, IntPredicate allowed) {
        this.snapshots = snapshots;
        this.allowed = allowed;
        this.thread = Thread.ofPlatform().name("weft-stat").daemon().unstarted(this::run);
    }

    static StatServer start(Supplier<Map<String, List<Map<String, ?>>>> snapshots, IntPredicate allowed) {
        StatServer server = new StatServer(snapshots, allowed);
        server.thread.start();
        return server;
    }

    void stop() {
        synchronized (this) {
            stopped = true;
            if (listener >= 0) {
                UnixSockets.shutDown(listener); // Ends the wait.
            }
        }
        try {
            thread.join(Duration.ofNanos(PATIENCE_NANOS));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        int socket = -1;
        try (Epoll epoll = new Epoll()) {
            socket = UnixSockets.open(UnixSockets.Type.STREAM);
            String name = PREFIX + ProcessHandle.current().pid() + "/" + Long.toHexString(System.nanoTime());
            if (!UnixSockets.bind(socket, name)) {
                throw new SystemCallException("bind " + name, Errno.EADDRINUSE);
            }
            UnixSockets.listen(socket);
            epoll.add(socket, Epoll.READABLE, 0);
            listenOn(socket);
            while (!stopped) {
                if (epoll.await(-1) > 0 && !stopped) {
                    serveNext(socket);
                }
            }
        } catch (SystemCallException _) {
            // A sandbox may forbid the socket. Logging that could start java.util.logging too early for the program.
        } finally {
            listenOn(-1);
            Linux.close(socket);
        }
    }

    private synchronized void listenOn(int socket) {
        listener = socket;
    }

    private void serveNext(int socket) {
        int client = -1;
        try {
            client = UnixSockets.accept(socket);
            if (client >= 0 && allowed.test(UnixSockets.peer(client).userId())) {
                send(client, Tables.encode(snapshots.get()));
            }
        } catch (IOException e) {
            // If descriptors have run out, the listener stays readable, and this loop would spin.
            LockSupport.parkNanos(PAUSE_NANOS);
        } catch (RuntimeException e) {
            System.getLogger("weft").log(System.Logger.Level.ERROR, "cannot list this process for weft stat", e);
        } finally {
            Linux.close(client);
        }
    }

    private void send(int client, byte[] bytes) throws SystemCallException {
        try (Arena arena = Arena.ofConfined()) {
            UnixMessage piece = new UnixMessage(arena, PIECE_BYTES);
            long start = System.nanoTime();
            for (int done = 0; done < bytes.length && !stopped && System.nanoTime() - start < PATIENCE_NANOS; ) {
                int length = Math.min(PIECE_BYTES, bytes.length - done);
                MemorySegment.copy(bytes, done, piece.data(), ValueLayout.JAVA_BYTE, 0, length);
                int sent = piece.send(client, null, length);
                if (sent == -Errno.EAGAIN) {
                    LockSupport.parkNanos(RETRY_NANOS);
                } else if (sent < 0) {
                    return;
                } else {
                    done += sent;
                }
            }
        }
    }
}
