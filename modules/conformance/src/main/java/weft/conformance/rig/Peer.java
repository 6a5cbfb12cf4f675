package weft.conformance.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import weft.conformance.internal.Bytes;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.Reason;

/** An endpoint, with calls that work for both kinds. What it sends continues {@link Bytes#fill}'s sequence. */
public final class Peer {
    public final Node node;
    public final Endpoint endpoint;
    public final Queue<Op> sends = new ArrayDeque<>();
    public final Queue<Op> receives = new ArrayDeque<>();
    public long sent;
    public long received;

    Peer(Node node, Endpoint endpoint) {
        this.node = node;
        this.endpoint = endpoint;
    }

    public ByteStream stream() {
        return endpoint.stream();
    }

    /** The next bytes of the sequence, which count as sent. */
    public MemorySegment next(int length) {
        sent += length;
        return Bytes.of(length, sent - length);
    }

    /** Checks that these are the next bytes of the peer's sequence. */
    public void check(MemorySegment arrived) {
        Bytes.check(arrived, received);
        received += arrived.byteSize();
    }

    public Op send(int length) throws IOException {
        return send(next(length));
    }

    public Op send(MemorySegment source) throws IOException {
        return post(context -> endpoint.send(source, 0, (int) source.byteSize(), context));
    }

    public void sendAll(int... lengths) throws IOException {
        for (int length : lengths) {
            send(length);
        }
    }

    public List<Op> sendMany(int count, int length) throws IOException {
        List<Op> all = new ArrayList<>();
        while (all.size() < count) {
            all.add(send(length));
        }
        return all;
    }

    public Op post(Node.Posting posting) throws IOException {
        return node.post(sends, posting);
    }

    public Op receive(MemorySegment target) throws IOException {
        return node.post(receives, context -> endpoint.receive(target, 0, (int) target.byteSize(), context));
    }

    public Op receive() throws IOException {
        return receive(Bytes.zeros(1024));
    }

    /** Receives one message of this length, or as many bytes of the stream. */
    public void expect(int length) throws IOException {
        MemorySegment target = Bytes.zeros(length);
        if (endpoint.kind() == EndpointKind.MESSAGE) {
            receive(target).expect(CompletionKind.RECEIVED, length);
        } else {
            receiveFully(target);
        }
        check(target);
    }

    public void receiveFully(MemorySegment target) throws IOException {
        for (int done = 0; done < target.byteSize(); ) {
            done += receive(target.asSlice(done)).received();
        }
    }

    /** Receives and checks until something other than data comes, and returns that. */
    public Op drain(int largestMessage) throws IOException {
        MemorySegment target = Bytes.zeros(largestMessage);
        while (true) {
            Op receive = receive(target);
            if (receive.await().kind() != CompletionKind.RECEIVED) {
                return receive;
            }
            check(target.asSlice(0, receive.await().length()));
        }
    }

    /** Sends to the other end, and checks that it arrives. */
    public void tell(Peer other, int length) throws IOException {
        Op send = send(length);
        other.expect(length);
        send.expect(CompletionKind.SENT, length);
    }

    /** Sends until the peer, which receives nothing, holds everything up. Returns the sends. */
    public List<Op> flood(int length) throws IOException {
        List<Op> all = new ArrayList<>();
        do {
            assertThat(sent).as("bytes taken for a peer that receives nothing").isLessThan(1L << 28);
            all.addAll(sendMany(8, length));
        } while (node.rig.run(node.rig.testbed.moment().toNanos(), sends::isEmpty));
        return all;
    }

    public void awaitState(EndpointState state) throws IOException {
        node.rig.await(state + " of " + endpoint, () -> endpoint.state().compareTo(state) >= 0);
        if (endpoint.state() != state) {
            throw new AssertionError("expected " + state + " but got " + endpoint.state(), endpoint.failure());
        }
    }

    public void awaitFailure(Reason reason) throws IOException {
        awaitState(EndpointState.FAILED);
        FabricRig.checkFailure(endpoint.failure(), reason);
    }

    /** Writes the next bytes through the socket-like calls. */
    public void write(int length) throws IOException {
        MemorySegment source = next(length);
        int[] done = {0};
        node.rig.await("room to write", () -> (done[0] += stream().write(source, done[0], length - done[0])) == length);
    }

    /** Reads and checks the next bytes through the socket-like calls. */
    public void read(int length) throws IOException {
        MemorySegment target = Bytes.zeros(length);
        int[] done = {0};
        node.rig.await("bytes to read", () -> {
            int count = stream().read(target, done[0], length - done[0]);
            assertThat(count).as("a read after %d of %d bytes", done[0], length).isNotNegative();
            return (done[0] += count) == length;
        });
        check(target);
    }

    public int awaitReadiness(int wanted) throws IOException {
        long start = node.rig.testbed.nanoTime();
        long patience = node.rig.testbed.patienceNanos();
        int readiness = stream().await(wanted, patience);
        assertThat(node.rig.testbed.nanoTime() - start)
                .as("nanoseconds until woken")
                .isLessThan(patience);
        assertThat(readiness & wanted).isNotZero();
        return readiness;
    }

    public void readEnd() throws IOException {
        awaitReadiness(ByteStream.READABLE);
        assertThat(stream().read(Bytes.zeros(1), 0, 1)).isEqualTo(ByteStream.END);
    }
}
