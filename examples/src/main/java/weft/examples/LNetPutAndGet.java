package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Set;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Fabric;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

/** Two LNet nodes in one program: one opens a window, and the other writes to it and reads it back. */
public final class LNetPutAndGet {
    private static final int PORTAL = 10;
    private static final long MATCH_BITS = 0x42;

    private LNetPutAndGet() {}

    /** Takes no arguments. */
    public static void main(String[] arguments) throws IOException {
        Address anyPort = Address.parse("o2ib://127.0.0.1:0");
        try (Fabric fabric = Fabric.open(anyPort)) {
            CompletionQueue queue = fabric.createQueue(8);
            LNet lnet = fabric.extension(LNet.class).orElseThrow();
            LNetNode server = lnet.start(anyPort, queue);
            Set<Access> access = Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE);
            server.openWindow(PORTAL, MATCH_BITS, 0, fabric.allocate(4096).segment(), access, 0);

            LNetPeer peer = lnet.start(anyPort, queue).peer(server.address());
            byte[] text = "hello".getBytes(UTF_8);
            byte[] copy = new byte[text.length];
            peer.putAcknowledged(PORTAL, MATCH_BITS, 100, 0, MemorySegment.ofArray(text), 0, text.length, 1);
            awaitOne(queue);
            peer.get(PORTAL, MATCH_BITS, 100, MemorySegment.ofArray(copy), 0, copy.length, 2);
            awaitOne(queue);
            IO.println(new String(copy, UTF_8) + " from "
                    + peer.ping(Duration.ofSeconds(5)).getLast());
        }
    }

    private static void awaitOne(CompletionQueue queue) throws IOException {
        Completions batch = Completions.withCapacity(1);
        queue.await(batch, Long.MAX_VALUE);
        if (batch.kind(0) == CompletionKind.FAILED) {
            throw batch.failure(0);
        }
    }
}
