package weft.cli.peer;

import java.io.IOException;
import java.net.InetAddress;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionOptions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.tool.text.Text;

/** Waits for the first peer to finish its handshake. Handshakes run side by side, so a stalled one holds up no other. */
final class FirstPeer {
    private final Fabric fabric;
    private final Listener listener;
    private final ConnectionOptions options;
    private final CompletableFuture<CommandLink> first = new CompletableFuture<>();

    FirstPeer(Fabric fabric, Listener listener, ConnectionOptions options) {
        this.fabric = fabric;
        this.listener = listener;
        this.options = options;
    }

    CommandLink await() throws IOException {
        announce();
        try (ExecutorService handshakes = Executors.newVirtualThreadPerTaskExecutor()) {
            try {
                while (true) {
                    ConnectionRequest request = listener.await(ChronoUnit.FOREVER.getDuration());
                    if (request != null) {
                        handshakes.execute(() -> shakeHands(request));
                    }
                }
            } catch (FabricException e) {
                first.completeExceptionally(e); // This does nothing if a handshake has closed the listener.
            } finally {
                handshakes.shutdownNow();
            }
        }
        try {
            return first.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof FabricException cause) {
                throw cause;
            }
            throw e;
        }
    }

    private void announce() throws IOException {
        boolean local = listener.devices().equals(List.of("shm"))
                || InetAddress.getByName(listener.address().host()).isLoopbackAddress();
        System.err.println(Text.LISTENING_ON + listener.address());
        if (!local && !options.isMutual()) {
            System.err.println("warning: anybody who reaches this address may connect"
                    + (options.tls() == null
                            ? ", and nothing is encrypted; give --cert, --key and --ca for TLS"
                            : "; give --ca to demand a client certificate"));
        }
    }

    private void shakeHands(ConnectionRequest request) {
        try {
            if (admit(request)) {
                listener.close();
            }
        } catch (FabricException e) {
            if (!first.isDone()) {
                System.err.println("still listening: " + Text.printable(Text.reason(e)));
            }
        } catch (RuntimeException e) {
            first.completeExceptionally(e);
            listener.close();
        } finally {
            request.reject(new byte[0]); // This does nothing unless the request could not be accepted.
        }
    }

    private boolean admit(ConnectionRequest request) throws FabricException {
        CompletionQueue queue = fabric.createQueue(1);
        Endpoint endpoint = request.accept(queue);
        boolean admitted = false;
        try {
            admitted = first.complete(CommandLink.establish(endpoint, options, false));
            return admitted;
        } finally {
            if (!admitted) {
                endpoint.abort();
                queue.close();
            }
        }
    }
}
