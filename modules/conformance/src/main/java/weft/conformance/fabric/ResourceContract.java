package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.conformance.internal.DeviceTrait.REAL;
import static weft.conformance.internal.DeviceTrait.SHARED_MEMORY;
import static weft.fabric.EndpointKind.STREAM;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import weft.conformance.internal.BufferKind;
import weft.conformance.internal.Selection;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Peer;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;

/** What a fabric costs: descriptors, mappings, threads and garbage. */
public abstract class ResourceContract {
    private static final Path SELF = Path.of("/proc/self");
    private static final int ROUNDS = 1000;
    private static final int CLEAN_WINDOWS = 5;
    private static final int MOST_DIRTY_WINDOWS = 30;
    private static final long BRIEF_WAIT_NANOS = 2_000_000;

    private record Holdings(long descriptors, long sharedMappings, long threads) {
        static Holdings now() throws IOException {
            try (Stream<Path> open = Files.list(SELF.resolve("fd"));
                    Stream<String> maps = Files.lines(SELF.resolve("maps"))) {
                return new Holdings(
                        open.count(),
                        maps.filter(line -> line.charAt(line.indexOf(' ') + 4) == 's')
                                .count(),
                        Thread.getAllStackTraces().keySet().stream()
                                .filter(it -> it.getName().startsWith("weft"))
                                .count());
            }
        }

        boolean within(Holdings other) {
            return descriptors <= other.descriptors
                    && sharedMappings <= other.sharedMappings
                    && threads <= other.threads;
        }
    }

    @OnEachFabric(value = STREAM, on = REAL)
    void closedConnectionsAndFabricsLeaveNothing(FabricRig rig) throws IOException {
        assumeTrue(Files.isDirectory(SELF), "needs /proc");
        churn(new FabricRig(rig.fixture, rig.testbed, rig.kind), 3).close(); // Loads classes and libraries.
        Holdings cold = Holdings.now();
        try (FabricRig inner = churn(new FabricRig(rig.fixture, rig.testbed, rig.kind), 6)) {
            Holdings warm = Holdings.now();
            expectBack(churn(inner, Selection.scaled(18)), warm);
            inner.connect().near().receive();
            inner.client().fabric.allocate(4096);
            inner.server().listen();
        }
        expectBack(rig, cold);
    }

    private static FabricRig churn(FabricRig rig, int connections) throws IOException {
        for (int i = 0; i < connections; i++) {
            Node node = rig.client().withQueue(4);
            FabricRig.Link link = rig.connectFrom(node);
            link.near().tell(link.far(), 100);
            if (i % 3 == 0) {
                link.near().endpoint.abort();
                link.far().endpoint.abort();
            } else {
                link.near().endpoint.close();
                link.reversed().closeAndWait();
            }
            node.queue.close();
        }
        return rig;
    }

    private static void expectBack(FabricRig rig, Holdings before) throws IOException {
        boolean back = rig.run(rig.testbed.patienceNanos(), () -> Holdings.now().within(before));
        assertThat(back).as("%s, and before %s", Holdings.now(), before).isTrue();
    }

    @OnEachFabric(on = REAL)
    void anOpenQueueLetsGoOfClosedEndpoints(FabricRig rig) throws IOException {
        List<WeakReference<Endpoint>> closed = useAndClose(rig, 4);
        rig.run(rig.testbed.patienceNanos(), () -> {
            System.gc();
            closed.removeIf(endpoint -> endpoint.refersTo(null));
            return closed.isEmpty();
        });
        assertThat(closed).as("closed endpoints that are still reachable").isEmpty();
    }

    private static List<WeakReference<Endpoint>> useAndClose(FabricRig rig, int connections) throws IOException {
        List<Peer> peers = new ArrayList<>();
        for (int i = 0; i < connections; i++) {
            FabricRig.Link link = rig.connect();
            link.tellBothWays(100);
            peers.add(link.near());
            peers.add(link.far());
        }
        for (Peer peer : peers) {
            peer.node.record(peer.node.await(BRIEF_WAIT_NANOS));
            if (rig.kind == EndpointKind.STREAM) {
                peer.stream().await(ByteStream.READABLE, BRIEF_WAIT_NANOS);
            }
        }
        peers.forEach(peer -> peer.endpoint.close());
        List<WeakReference<Endpoint>> closed = new ArrayList<>();
        for (Peer peer : peers) {
            peer.endpoint.closeAndWait();
            peer.node.forgetAll();
            closed.add(new WeakReference<>(peer.endpoint));
        }
        return closed;
    }

    @OnEachFabric(on = SHARED_MEMORY)
    void theDataPathAllocatesNothingOnceWarm(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        MemorySegment source = BufferKind.REGION.allocate(rig.client().fabric, 64);
        MemorySegment target = BufferKind.REGION.allocate(rig.server().fabric, 64);
        Completions batch = Completions.withCapacity(4);
        long patience = rig.testbed.patienceNanos();
        // The first request to optimise a class interns its string constants on the requesting thread. On a rare path,
        // such as waking a daemon, that happens late but only once, so the test counts windows and not time.
        long[] dirty = new long[MOST_DIRTY_WINDOWS];
        for (int clean = 0, count = 0; clean < CLEAN_WINDOWS; ) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < ROUNDS; i++) {
                transfer(link, source, target, batch, patience);
            }
            long allocated = threads.getCurrentThreadAllocatedBytes() - before;
            if (allocated == 0) {
                clean++;
            } else if (count < dirty.length) {
                clean = 0;
                dirty[count++] = allocated;
            } else {
                throw new AssertionError(
                        "windows of " + ROUNDS + " transfers keep allocating bytes: " + Arrays.toString(dirty));
            }
        }
    }

    private static void transfer(
            FabricRig.Link link, MemorySegment source, MemorySegment target, Completions batch, long patience)
            throws IOException {
        if (!link.far().endpoint.receive(target, 0, 64, 0)
                || !link.near().endpoint.send(source, 0, 64, 0)) {
            throw new AssertionError("a post was refused");
        }
        // Waiting, unlike polling, leaves the core to a daemon that needs it.
        awaitSuccess(link.far().node.queue, batch, patience);
        awaitSuccess(link.near().node.queue, batch, patience);
    }

    private static void awaitSuccess(CompletionQueue queue, Completions batch, long patience) throws IOException {
        if (queue.await(batch, patience) == 0) {
            throw new AssertionError("timed out waiting for a transfer");
        }
        if (batch.length(0) != 64) {
            throw new AssertionError("a transfer ended as " + batch.kind(0) + " of " + batch.length(0) + " bytes");
        }
    }
}
