package weft.provider.o2ib.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Fabric;
import weft.fabric.Reason;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

/** A node against the kernel's LNet, which the check {@code lustre} in testing/checks has started on this host. */
@EnabledIfEnvironmentVariable(named = "LNETCTL", matches = ".+")
class LustreTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int MANY_TIMES_THE_CREDITS = 50;

    private final String lustre = System.getenv("RDMA_ADDRESS");

    @Test
    void weftConnectsAtTheFirstAttempt() throws Exception {
        String own = System.getenv("CALLER_ADDRESS");
        try (Fabric fabric = Fabric.open(nodeAt(own))) {
            CompletionQueue queue = fabric.createQueue(8);
            LNetPeer peer = start(fabric, own, queue).peer(nodeAt(lustre));

            for (int i = 0; i < MANY_TIMES_THE_CREDITS; i++) {
                assertThat(peer.ping(PATIENCE)).containsExactly("0@lo", lustre + "@o2ib");
            }
            // Lustre has nothing on this portal, and must end each rendezvous in a way that the node understands.
            MemorySegment bulk = fabric.allocate(1 << 20).segment();
            for (int i = 0; i < MANY_TIMES_THE_CREDITS; i++) {
                peer.put(60, 1, 0, 0, bulk, 0, 1 << 20, 0);
                assertThat(next(queue).kind(0)).isEqualTo(CompletionKind.SENT);
                peer.get(60, 1, 0, bulk, 0, 1 << 20, 0);
                assertThat(next(queue).failure(0).reason()).isEqualTo(Reason.ACCESS_DENIED);
            }
            assertLustrePings(own);
            assertOneConnection(fabric);
        }
    }

    @Test
    void lustreConnectsAtTheFirstAttempt() throws Exception {
        String own = System.getenv("CALLEE_ADDRESS");
        warmUp(own);
        try (Fabric fabric = Fabric.open(nodeAt(own))) {
            LNetNode node = start(fabric, own, fabric.createQueue(8));

            for (int i = 0; i < 10; i++) {
                assertLustrePings(own);
            }
            assertThat(node.peer(nodeAt(lustre)).ping(PATIENCE)).contains(lustre + "@o2ib");
            assertOneConnection(fabric);
        }
    }

    /** Lustre 2.15 sets no deadline on a message that waits for a connection, and drops it at its next sweep. */
    private static void warmUp(String host) throws IOException {
        Address anyPort = Address.parse("o2ib+verbs://" + host + ":0");
        try (Fabric fabric = Fabric.open(anyPort)) {
            LNet lnet = fabric.extension(LNet.class).orElseThrow();
            CompletionQueue queue = fabric.createQueue(8);
            lnet.start(anyPort, queue)
                    .peer(lnet.start(anyPort, queue).address())
                    .ping(PATIENCE);
        }
    }

    private static Address nodeAt(String host) {
        return Address.parse("o2ib+verbs://" + host + ":987");
    }

    private static LNetNode start(Fabric fabric, String host, CompletionQueue queue) throws IOException {
        return fabric.extension(LNet.class).orElseThrow().start(nodeAt(host), queue);
    }

    private static Completions next(CompletionQueue queue) throws IOException {
        Completions batch = Completions.withCapacity(1);
        assertThat(queue.await(batch, PATIENCE.toNanos())).isEqualTo(1);
        return batch;
    }

    private static void assertLustrePings(String host) throws IOException, InterruptedException {
        String nid = host + "@o2ib";
        Process ping = new ProcessBuilder(System.getenv("LNETCTL"), "ping", "--timeout", "10", nid)
                .redirectErrorStream(true)
                .start();
        String output = new String(ping.getInputStream().readAllBytes(), UTF_8);
        assertThat(ping.waitFor()).as(output).isZero();
        assertThat(output).contains("- nid: " + nid);
    }

    private static void assertOneConnection(Fabric fabric) {
        assertThat(fabric.counters().getOrDefault("o2ib_retries", 0L)).isZero();
        assertThat(fabric.connections().list())
                .filteredOn(line -> line.state().equals("CONNECTED"))
                .singleElement()
                .satisfies(line -> assertThat(line.details()).containsEntry("depth", "8"));
    }
}
