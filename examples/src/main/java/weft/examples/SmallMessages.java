package weft.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.fabric.Address;
import weft.fabric.Claim;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.MessageHandler;

/** The fastest way for small messages: no completions, and no posted receives. */
public final class SmallMessages {
    private long sum;

    private SmallMessages() {}

    /** Takes an address to listen on, and talks to itself there. */
    public static void main(String[] arguments) throws IOException {
        Address address = Address.parse(arguments.length > 0 ? arguments[0] : "scm://127.0.0.1:0");
        EndpointOptions options = EndpointOptions.of(EndpointKind.MESSAGE).withInPlaceReceives(1024);
        try (Fabric fabric = Fabric.open(address)) {
            CompletionQueue queue = fabric.createQueue(1);
            Listener listener = fabric.connections().listen(address, options);
            Endpoint client = fabric.connections().connect(listener.address(), queue, options);
            ConnectionRequest request = listener.await(options.timeout());
            Objects.requireNonNull(request, "nobody came").accept(queue);
            IO.println(new SmallMessages().add(queue, client) + " over " + fabric.provider());
        }
    }

    private long add(CompletionQueue queue, Endpoint client) throws IOException {
        MessageHandler adder = (source, segment, offset, length) -> sum += segment.get(JAVA_LONG, offset);

        MemorySegment forty = MemorySegment.ofArray(new long[] {40});
        while (!client.trySend(forty, 0, Long.BYTES)) {
            queue.await(adder, 16, Long.MAX_VALUE); // This also returns when there is room.
        }

        Claim claim;
        while ((claim = client.tryClaim(Long.BYTES)) == null) {
            queue.await(adder, 16, Long.MAX_VALUE);
        }
        claim.segment().set(JAVA_LONG, claim.offset(), 2);
        claim.commit();

        while (sum < 42) {
            queue.await(adder, 16, Long.MAX_VALUE);
        }
        return sum;
    }
}
