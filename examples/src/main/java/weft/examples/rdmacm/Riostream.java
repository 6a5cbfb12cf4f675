package weft.examples.rdmacm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Region;

/**
 * A peer for {@code riostream -T v -S SIZE -C COUNT -I ITERATIONS}. Each side writes straight into a buffer that the other
 * has mapped, and learns of its turn by watching the last byte of its own.
 *
 * <p>Arguments: {@code listen|connect ADDRESS SIZE COUNT ITERATIONS}.
 */
public final class Riostream {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int GREETING = 16;

    private final Counter sent = new Counter();
    private final Counter received = new Counter();
    private final Endpoint peer;
    private final MemorySegment mapped;
    private final byte[] bytes;
    private byte turn = -1;

    private Riostream(Endpoint peer, Region region, int size) throws IOException {
        this.peer = peer;
        mapped = region.segment();
        bytes = new byte[size];
        bytes[size - 1] = turn;
        mapped.set(JAVA_BYTE, size - 1, turn);
        peer.mappedWrites().map(region, 0);
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 5) {
            throw new IllegalArgumentException("usage: Riostream listen|connect ADDRESS SIZE COUNT ITERATIONS");
        }
        boolean client = args[0].equals("connect");
        Address address = Address.parse(args[1]);
        int size = Integer.parseInt(args[2]);
        int count = Integer.parseInt(args[3]);
        int iterations = Integer.parseInt(args[4]);

        try (Fabric fabric = Fabric.open(address)) {
            Endpoint peer = open(fabric, address, client);
            var test = new Riostream(peer, fabric.allocate(size, Access.REMOTE_WRITE), size);
            test.greet();
            for (int i = 0; i < 2 * iterations; i++) {
                if ((i % 2 == 0) == client) {
                    test.write(count);
                } else {
                    test.watch();
                }
            }
            peer.closeAndWait();
            IO.println(iterations + " rounds of " + size + " bytes were verified");
        }
    }

    private static Endpoint open(Fabric fabric, Address address, boolean client) throws IOException {
        var options = EndpointOptions.of(EndpointKind.STREAM).withSetting("rsocket.iomap_size", "1");
        CompletionQueue queue = fabric.createQueue(1);
        Endpoint peer;
        if (client) {
            peer = fabric.connections().connect(address, queue, options);
        } else {
            try (Listener listener = fabric.connections().listen(address, options)) {
                peer = Objects.requireNonNull(listener.await(Duration.ofHours(1)), "no client came")
                        .accept(queue);
            }
        }
        peer.awaitConnected();
        return peer;
    }

    /** The mappings travel ahead of these bytes. */
    private void greet() throws IOException {
        MemorySegment greeting = MemorySegment.ofArray(new byte[GREETING]);
        for (int done = 0; done < GREETING; done += peer.stream().write(greeting, done, GREETING - done)) {
            await(ByteStream.WRITABLE);
        }
        for (int done = 0; done < GREETING; ) {
            await(ByteStream.READABLE);
            int count = peer.stream().read(greeting, done, GREETING - done);
            if (count == ByteStream.END) {
                throw new IOException("the peer ended before the test");
            }
            done += count;
        }
    }

    /** Only the last write of a turn has new contents, and the byte that the peer is waiting for. */
    private void write(int count) throws IOException {
        MemorySegment source = MemorySegment.ofArray(bytes);
        for (int i = 1; i <= count; i++) {
            if (i == count) {
                sent.fill(bytes, bytes.length - 1);
                bytes[bytes.length - 1] = ++turn;
            }
            for (int done = 0;
                    done < bytes.length;
                    done += peer.mappedWrites().write(source, done, bytes.length - done, done)) {
                await(ByteStream.WRITABLE);
            }
        }
    }

    private void watch() throws IOException {
        turn++;
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (mapped.get(JAVA_BYTE, bytes.length - 1) != turn) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("the peer did not take its turn");
            }
            Thread.yield();
            VarHandle.acquireFence();
        }
        VarHandle.acquireFence();
        MemorySegment.copy(mapped, JAVA_BYTE, 0, bytes, 0, bytes.length);
        received.check(bytes, bytes.length - 1);
    }

    private void await(int readiness) throws IOException {
        if ((peer.stream().await(readiness, PATIENCE.toNanos()) & readiness) == 0) {
            throw new IOException("the peer has stalled");
        }
    }
}
