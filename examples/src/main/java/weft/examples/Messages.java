package weft.examples;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;

/** Messages through a completion queue. The same code runs on every provider. */
public final class Messages {
    private static final int COUNT = 8;
    private static final int SIZE = 64;

    private Messages() {}

    /** Takes an address to listen on, and talks to itself there. */
    public static void main(String[] arguments) throws IOException {
        Address address = Address.parse(arguments.length > 0 ? arguments[0] : "rsocket://127.0.0.1:0");
        EndpointOptions options = EndpointOptions.of(EndpointKind.MESSAGE);
        try (Fabric fabric = Fabric.open(address)) {
            CompletionQueue queue = fabric.createQueue(2 * COUNT);
            Listener listener = fabric.connections().listen(address, options);
            Endpoint client = fabric.connections().connect(listener.address(), queue, options);
            ConnectionRequest request = listener.await(options.timeout());
            Endpoint server = Objects.requireNonNull(request, "nobody came").accept(queue);
            IO.println(exchange(fabric, queue, client, server) + " bytes over " + fabric.provider());
        }
    }

    private static int exchange(Fabric fabric, CompletionQueue queue, Endpoint client, Endpoint server)
            throws IOException {
        MemorySegment out = fabric.allocate(SIZE).segment();
        MemorySegment in = fabric.allocate(COUNT * SIZE).segment();
        for (long i = 0; i < COUNT; i++) {
            if (!server.receive(in, i * SIZE, SIZE, i) || !client.send(out, 0, SIZE, i)) {
                throw new IllegalStateException("the queue was made with room for these");
            }
        }

        Completions batch = Completions.withCapacity(32);
        int bytes = 0;
        while (bytes < COUNT * SIZE) {
            int count = queue.await(batch, Long.MAX_VALUE);
            for (int i = 0; i < count; i++) {
                switch (batch.kind(i)) {
                    case RECEIVED -> bytes += batch.length(i); // batch.context(i) says which buffer.
                    case FAILED -> throw batch.failure(i);
                    default -> {}
                }
            }
        }
        return bytes;
    }
}
