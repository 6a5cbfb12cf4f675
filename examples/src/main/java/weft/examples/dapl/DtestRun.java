package weft.examples.dapl;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;

/** What {@code dtest} does once it is connected: remote writes, remote reads, and messages back and forth. */
final class DtestRun {
    private static final int SIZE = 4096;
    private static final int WRITES = 100;
    private static final int READS = 4;
    private static final int ROUND_TRIPS = 100;
    private static final int TRIPLET = 16;
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final boolean server;
    private final String self;
    private final String other;
    private final Region exposed;
    private final MemorySegment scratch = MemorySegment.ofArray(new byte[SIZE]);
    private final Completions batch = Completions.withCapacity(1);

    DtestRun(Fabric fabric, CompletionQueue queue, Endpoint endpoint, boolean server) throws FabricException {
        this.queue = queue;
        this.endpoint = endpoint;
        this.server = server;
        this.self = server ? "server" : "client";
        this.other = server ? "client" : "server";
        this.exposed = fabric.allocate(SIZE, Access.REMOTE_WRITE, Access.REMOTE_READ);
    }

    void run() throws IOException {
        write(swapTriplets());
        RemoteRegion source = swapTriplets();
        expect(exposed.segment(), other + " RDMA write data.*");
        read(source);
        swapTriplets();
        echo();
        if (server) {
            post(endpoint.receive(scratch, 0, SIZE, 0));
            await(CompletionKind.END);
        }
        endpoint.closeAndWait();
    }

    private void write(RemoteRegion target) throws IOException {
        scratch.setString(0, self + " RDMA write data...");
        for (int i = 0; i < WRITES; i++) {
            post(endpoint.remote().write(scratch, 0, SIZE, target, 0, 0));
            await(CompletionKind.WRITTEN);
        }
    }

    private void read(RemoteRegion source) throws IOException {
        exposed.segment().setString(0, self + " RDMA read data...");
        for (int i = 0; i < READS; i++) {
            post(endpoint.remote().read(scratch.fill((byte) 0), 0, SIZE, source, 0, 0));
            await(CompletionKind.READ);
            // Nothing makes the peer change its buffer first, and it may be halfway through.
            expect(scratch, "(client|server) RDMA .*");
        }
    }

    private void echo() throws IOException {
        for (int i = 0; i < ROUND_TRIPS; i++) {
            if (server) {
                receiveMarked((byte) 0x55);
            }
            scratch.set(ValueLayout.JAVA_BYTE, 0, (byte) (server ? 0xaa : 0x55));
            post(endpoint.send(scratch, 0, SIZE, 0));
            // DAPL destroys its queue pair as soon as it has the last message, maybe before acknowledging it.
            boolean last = server && i == ROUND_TRIPS - 1;
            if (next() != CompletionKind.SENT && !(last && batch.failure(0).reason() == Reason.PEER_CLOSED)) {
                throw batch.failure(0);
            }
            if (!server) {
                receiveMarked((byte) 0xaa);
            }
        }
    }

    private void receiveMarked(byte mark) throws IOException {
        post(endpoint.receive(scratch, 0, SIZE, 0));
        await(CompletionKind.RECEIVED);
        if (batch.length(0) != SIZE || scratch.get(ValueLayout.JAVA_BYTE, 0) != mark) {
            throw new ProtocolException("a message has the wrong length or first byte");
        }
    }

    /** A triplet is an address, a length and a key. The server answers the client's, so the swap is a barrier too. */
    private RemoteRegion swapTriplets() throws IOException {
        if (!server) {
            sendTriplet();
        }
        ByteBuffer theirs = ByteBuffer.allocate(TRIPLET);
        post(endpoint.receive(MemorySegment.ofBuffer(theirs), 0, TRIPLET, 0));
        await(CompletionKind.RECEIVED);
        if (server) {
            sendTriplet();
        }
        return new RemoteRegion(theirs.getLong(), theirs.getInt(), theirs.getInt());
    }

    private void sendTriplet() throws IOException {
        RemoteRegion own = endpoint.remote().expose(exposed);
        byte[] triplet = ByteBuffer.allocate(TRIPLET)
                .putLong(own.address())
                .putInt(SIZE)
                .putInt(own.key())
                .array();
        post(endpoint.send(MemorySegment.ofArray(triplet), 0, TRIPLET, 0));
        await(CompletionKind.SENT);
    }

    private static void expect(MemorySegment memory, String pattern) throws ProtocolException {
        if (!memory.getString(0).matches(pattern)) {
            throw new ProtocolException("expected \"" + pattern + "\" but found \"" + memory.getString(0) + "\"");
        }
    }

    private static void post(boolean accepted) {
        if (!accepted) {
            throw new IllegalStateException("one operation at a time always fits");
        }
    }

    private void await(CompletionKind expected) throws IOException {
        CompletionKind kind = next();
        if (kind != expected) {
            throw kind == CompletionKind.FAILED
                    ? batch.failure(0)
                    : new ProtocolException(kind + " came before " + expected);
        }
    }

    private CompletionKind next() throws IOException {
        if (queue.await(batch, PATIENCE_NANOS) == 0) {
            throw new FabricException(Reason.TIMED_OUT, "dtest has stopped answering");
        }
        return batch.kind(0);
    }
}
