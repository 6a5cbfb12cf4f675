package weft.examples;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Exposure;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;

/** A peer reads a shared file, and writes to a part of a direct buffer that is exposed for that one transfer. */
public final class OwnMemory {
    private static final EndpointOptions MESSAGES = EndpointOptions.of(EndpointKind.MESSAGE);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private OwnMemory() {}

    /** Runs both sides on one queue. Two programs would send each other the descriptions, as in {@link ZeroCopy}. */
    public static void main(String[] arguments) throws IOException {
        Address address = Address.parse("scm://127.0.0.1:0");
        Path path = Files.writeString(Files.createTempFile("values", null), "one two three");
        try (Fabric fabric = Fabric.open(address)) {
            CompletionQueue queue = fabric.createQueue(1);
            Listener listener = fabric.connections().listen(address, MESSAGES);
            Endpoint peer = fabric.connections().connect(listener.address(), queue, MESSAGES);
            Endpoint owner = Objects.requireNonNull(listener.await(PATIENCE), "nobody came")
                    .accept(queue);
            owner.awaitConnected();
            MemorySegment word = MemorySegment.ofArray(new byte[3]);

            Region file = fabric.share(path);
            RemoteRegion values = owner.remote().expose(file);
            complete(queue, peer.remote().read(word, 0, 3, values, 4, 0));

            ByteBuffer buffer = ByteBuffer.allocateDirect(4096);
            Region region = fabric.register(MemorySegment.ofBuffer(buffer));
            try (Exposure part = owner.remote().expose(region, 100, 3, Access.REMOTE_WRITE)) {
                complete(queue, peer.remote().write(word, 0, 3, part.remote(), 0, 0));
            }
            IO.println("the buffer holds " + region.segment().getString(100));
        } finally {
            Files.delete(path);
        }
    }

    private static void complete(CompletionQueue queue, boolean posted) throws IOException {
        Completions one = Completions.withCapacity(1);
        if (!posted || queue.await(one, PATIENCE.toNanos()) == 0) {
            throw new IOException("the transfer was refused, or did not end in time");
        }
        if (one.kind(0) == CompletionKind.FAILED) {
            throw one.failure(0);
        }
    }
}
