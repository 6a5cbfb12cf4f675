package weft.bench.jmh;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;

/** Both ends of one connection, on one queue, with a registered buffer for each. */
record Pair(
        Fabric fabric,
        CompletionQueue queue,
        Endpoint sender,
        Endpoint receiver,
        MemorySegment source,
        MemorySegment target) {
    static Pair open(String route, EndpointKind kind, int size) throws IOException {
        Address address = Address.parse(route + "://127.0.0.1:0");
        EndpointOptions options = EndpointOptions.of(kind);
        Fabric fabric = Fabric.open(address);
        CompletionQueue queue = fabric.createQueue(256);
        try (Listener listener = fabric.connections().listen(address, options)) {
            Endpoint sender = fabric.connections().connect(listener.address(), queue, options);
            Endpoint receiver = Objects.requireNonNull(listener.await(Duration.ofSeconds(10)))
                    .accept(queue);
            sender.awaitConnected();
            receiver.awaitConnected();
            return new Pair(
                    fabric,
                    queue,
                    sender,
                    receiver,
                    fabric.allocate(size).segment(),
                    fabric.allocate(size).segment());
        }
    }
}
