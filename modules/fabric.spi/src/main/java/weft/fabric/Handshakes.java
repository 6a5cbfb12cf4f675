package weft.fabric;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Turns a listener's requests into connections for {@link Server#accept}. Each handshake runs on its own virtual
 * thread, and the next starts when it has finished or has run for 10 ms. Clients are therefore accepted in order, but a
 * stalled client does not hold up the others. Thread-safe.
 */
final class Handshakes {
    private static final Duration HEAD_START = Duration.ofMillis(10);
    /** A finished handshake cannot end a wait for the listener, so that wait is short while any is running. */
    private static final Duration WHILE_RUNNING = Duration.ofMillis(2);

    private final Listener listener;
    private final Establisher establisher;
    private final BlockingQueue<Result> results = new LinkedBlockingQueue<>();
    private final ReentrantLock turn = new ReentrantLock();
    /** The handshakes that have started and whose results have not been taken. Guarded by {@link #turn}. */
    private int unclaimed;

    private volatile boolean closed;

    interface Establisher {
        /**
         * Accepts a request and waits for the connection. Returns null if the handshake failed because of the client.
         */
        @Nullable
        Connection establish(ConnectionRequest request) throws FabricException;
    }

    /**
     * A finished handshake, which yields a connection, yields null for a failed client, or throws the server's failure.
     */
    private interface Result {
        @Nullable
        Connection get() throws FabricException;
    }

    private record Established(Connection get) implements Result {}

    Handshakes(Listener listener, Establisher establisher) {
        this.listener = listener;
        this.establisher = establisher;
    }

    /** Waits for the next established connection. Concurrent callers take turns. */
    Connection next() throws FabricException {
        try {
            turn.lockInterruptibly();
            try {
                return awaitOne();
            } finally {
                turn.unlock();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new FabricException(Reason.INTERRUPTED, "the thread was interrupted while it waited", e);
        }
    }

    private Connection awaitOne() throws FabricException, InterruptedException {
        while (true) {
            Result result = results.poll();
            if (result != null) {
                unclaimed--;
                Connection connection = result.get();
                if (connection != null) {
                    return connection;
                }
                continue;
            }
            ConnectionRequest request =
                    listener.await(unclaimed == 0 ? ChronoUnit.FOREVER.getDuration() : WHILE_RUNNING);
            if (request != null) {
                Thread handshake = Thread.ofVirtual().name("weft-handshake").start(() -> shake(request));
                unclaimed++;
                handshake.join(HEAD_START);
            }
        }
    }

    private void shake(ConnectionRequest request) {
        try {
            Connection connection = establisher.establish(request);
            results.add(connection != null ? new Established(connection) : () -> null);
        } catch (FabricException | RuntimeException e) {
            results.add(() -> {
                throw e;
            });
        }
        if (closed) {
            close();
        }
    }

    /** Aborts the connections that the program has not accepted, including those whose handshakes finish later. */
    void close() {
        closed = true;
        for (Result result; (result = results.poll()) != null; ) {
            if (result instanceof Established(Connection connection)) {
                connection.abort();
            }
        }
    }
}
