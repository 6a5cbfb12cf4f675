package weft.conformance.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.stream.Stream;
import weft.conformance.internal.Testbed;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** A fabric and one of its queues. It checks that each operation completes exactly once. */
public final class Node {
    public static final int CAPACITY = 4096;

    public final FabricRig rig;
    public final Fabric fabric;
    public final Testbed.Place place;
    public final CompletionQueue queue;
    final Completions batch = Completions.withCapacity(7);

    private final Map<Long, Op> pending = new HashMap<>();
    private final List<Endpoint> endpoints = new ArrayList<>();
    private long lastContext = Long.MAX_VALUE - 3; // So that every bit of a context matters.

    /** A call that posts with the given context. */
    public interface Posting {
        boolean post(long context);
    }

    public Node(FabricRig rig, Fabric fabric, Testbed.Place place, int capacity) throws FabricException {
        this.rig = rig;
        this.fabric = fabric;
        this.place = place;
        this.queue = fabric.createQueue(capacity);
    }

    /** Another queue on the same fabric. */
    public Node withQueue(int capacity) throws FabricException {
        return rig.watch(new Node(rig, fabric, place, capacity));
    }

    public Address anyPort() {
        return place.anyPort(fabric.provider());
    }

    public Listener listen() throws FabricException {
        return listen(rig.options);
    }

    public Listener listen(EndpointOptions options) throws FabricException {
        return fabric.connections().listen(anyPort(), options);
    }

    public Peer connect(Address remote, EndpointOptions options) throws FabricException {
        return adopt(fabric.connections().connect(remote, queue, options));
    }

    public ConnectionRequest request(Listener listener) throws FabricException {
        return Objects.requireNonNull(listener.await(Duration.ofNanos(rig.testbed.patienceNanos())), "no request came");
    }

    public Peer accept(Listener listener) throws FabricException {
        return adopt(request(listener).accept(queue));
    }

    public Peer adopt(Endpoint endpoint) {
        endpoints.add(endpoint);
        return new Peer(this, endpoint);
    }

    public long nextContext() {
        return lastContext + 1;
    }

    public Op posted(Queue<Op> line) {
        Op op = new Op(rig, line);
        pending.put(++lastContext, op);
        return op;
    }

    public List<Op> posted(Queue<Op> line, int count) {
        return Stream.generate(() -> posted(line)).limit(count).toList();
    }

    /** Posts as soon as there is room. {@code line} holds the operations that must complete first. */
    public Op post(Queue<Op> line, Posting posting) throws IOException {
        rig.await("room for a post", () -> posting.post(nextContext()));
        return posted(line);
    }

    /** Waits on the queue. The caller must {@link #record} whatever completes. */
    public int await(long nanos) throws FabricException {
        return queue.await(batch, nanos);
    }

    /** Checks that a wait ends promptly, and with nothing. */
    public void expectEmptyAwait() throws IOException {
        rig.promptly(
                "awaiting", () -> assertThat(await(rig.testbed.patienceNanos())).isZero());
    }

    public int poll() {
        return record(queue.poll(batch));
    }

    public int record(int count) {
        assertThat(batch.size()).isEqualTo(count);
        for (int i = 0; i < count; i++) {
            Op op = pending.remove(batch.context(i));
            if (op == null) {
                throw new AssertionError("a " + batch.kind(i) + " came twice, or with a context that was never posted");
            }
            op.complete(batch, i);
        }
        return count;
    }

    void abortAll() {
        endpoints.forEach(Endpoint::abort);
    }

    /** Lets go of the endpoints, which the test has closed. */
    public void forgetAll() {
        endpoints.clear();
    }

    void checkNothingPending() {
        assertThat(pending).as("operations that never completed").isEmpty();
    }
}
