package weft.fabric;

import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Accepts blocking {@link Connection}s. Thread-safe. */
public final class Server implements AutoCloseable {
    private static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

    private final Listener listener;
    private final FabricLease lease;
    private final Handshakes handshakes;
    private final Connection.@Nullable Securer securer;

    /** Serves one client. */
    @FunctionalInterface
    public interface Handler {
        /** Returning closes the connection in order; throwing aborts it, so that the client sees a failure. */
        void handle(Connection client) throws IOException;
    }

    Server(Listener listener, FabricLease lease, ConnectionOptions options) {
        this.listener = listener;
        this.lease = lease;
        this.securer = options.tls() == null ? null : endpoint -> TlsStream.accept(endpoint, options);
        this.handshakes = new Handshakes(listener, this::tryToEstablish);
    }

    /** The address to connect to, with the port that was picked. */
    public Address address() {
        return listener.address();
    }

    /**
     * Waits for the next client, until the server is closed or the thread interrupted. A client that stalls in its
     * handshake does not hold up later clients, and one that fails its TLS handshake is logged and skipped.
     */
    public Connection accept() throws FabricException {
        return handshakes.next();
    }

    /** Runs the handler on a new virtual thread for each client, and returns when the server has been closed. */
    public void serve(Handler handler) throws FabricException {
        try {
            while (true) {
                ConnectionRequest request = nextRequest();
                Thread.ofVirtual().name("weft-client").start(() -> serveOne(request, handler));
            }
        } catch (FabricException e) {
            if (e.reason() != Reason.CLOSED) {
                throw e;
            }
        }
    }

    /** Stops listening. Accepted connections stay open. */
    @Override
    public void close() {
        listener.close();
        handshakes.close();
        lease.close();
    }

    private ConnectionRequest nextRequest() throws FabricException {
        ConnectionRequest request;
        do {
            request = listener.await(FOR_EVER);
        } while (request == null);
        return request;
    }

    private Connection establish(ConnectionRequest request) throws FabricException {
        try {
            return Connection.open(lease, request::accept, securer);
        } finally {
            request.reject(new byte[0]); // Does nothing unless it could not be accepted.
        }
    }

    private @Nullable Connection tryToEstablish(ConnectionRequest request) throws FabricException {
        try {
            return establish(request);
        } catch (FabricException e) {
            if (e.reason() == Reason.NO_RESOURCES) {
                throw e;
            }
            // Only this client has failed, so the server goes on. An operator needs to hear of those that TLS kept out.
            log(securer == null ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING, request, e);
            return null;
        }
    }

    private void serveOne(ConnectionRequest request, Handler handler) {
        try {
            Connection client = establish(request);
            try {
                handler.handle(client);
                client.close();
            } finally {
                client.abort();
            }
        } catch (IOException e) {
            log(System.Logger.Level.WARNING, request, e);
        }
    }

    private static void log(System.Logger.Level level, ConnectionRequest request, IOException failure) {
        // A handler's exception may quote what the client sent.
        String why = String.valueOf(failure.getMessage()).replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
        System.getLogger("weft").log(level, "client " + request.remoteAddress() + ": " + why);
    }
}
