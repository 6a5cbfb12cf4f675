package weft.device.verbs.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Finding;
import weft.device.Post;
import weft.device.ReliablePair;
import weft.device.Settings;
import weft.device.verbs.VerbsProvider;

/** Takes away the link, and then the adapter, that testing/checks/verbs/91-outage.sh made for the purpose. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OutageTest {
    private static final String LINK = System.getenv("EXPENDABLE_LINK");
    private static final String ADAPTER = System.getenv("EXPENDABLE_ADAPTER");
    private static final int DEPTH = 32;

    private final Log log = new Log();

    @BeforeEach
    void needsAnExpendableAdapter() {
        assumeTrue(LINK != null && ADAPTER != null, "needs the Soft-RoCE guest; run testing/checks/run");
    }

    @Test
    @Order(1)
    void aPairOutlivesAShortOutage() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            ReliablePair pair = rig.loop(log, DEPTH);
            setLink("down");
            setLink("up");
            long later = System.nanoTime() + TimeUnit.SECONDS.toNanos(5);
            rig.pollUntil(() -> System.nanoTime() - later > 0);
            rig.write(pair, 1, Post.SIGNALLED);
            pair.flush();
            rig.pollUntil(() -> !log.work.isEmpty());
            assertThat(log.work).containsExactly("sent 1");
        }
    }

    @Test
    @Order(2)
    void anIdlePairBreaksWhenTheLinkStaysDown() throws Exception {
        try (Rig rig = new Rig(Map.of("verbs.ack_timeout", "10ms"))) {
            rig.loop(log, DEPTH).receiveEmpty(1);
            setLink("down");
            rig.pollUntil(() -> log.work.size() == 2);
            assertThat(log.work)
                    .containsExactly(
                            "broken DEVICE_FAILED: port 1 of " + ADAPTER + " has lost its link", "receive 0 FLUSHED");
            assertThat(rig.device.reaches(rig.address)).isFalse();
            assertThat(new VerbsProvider().diagnose(Settings.of(Map.of())))
                    .extracting(Finding::problem)
                    .contains("port 1 of " + ADAPTER + " is down");
        } finally {
            setLink("up");
        }
    }

    @Test
    @Order(3)
    void everyOperationCompletesOnceWhenTheAdapterIsDeleted() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            rig.own(rig.device.listen(new InetSocketAddress(rig.address, 0), ConnectionId::close));
            ReliablePair pair = rig.loop(log, DEPTH);
            pair.receiveEmpty(DEPTH);
            // It does not return before this process has gone.
            new ProcessBuilder("rdma", "link", "delete", ADAPTER).start();
            AtomicInteger posted = new AtomicInteger();
            rig.pollUntil(() -> {
                if (rig.write(pair, posted.get(), Post.SIGNALLED)) {
                    posted.incrementAndGet();
                    pair.flush();
                }
                return log.work.contains("broken DEVICE_FAILED: " + ADAPTER + " has been removed");
            });
            rig.pollUntil(() -> rig.queue.poll() == 0);

            assertThat(log.work.stream()
                            .filter(line -> line.startsWith("sen"))
                            .map(line -> Integer.valueOf(line.split(" ", -1)[1])))
                    .containsExactlyElementsOf(
                            IntStream.range(0, posted.get()).boxed().toList());
            assertThat(log.work).filteredOn("receive 0 FLUSHED"::equals).hasSize(DEPTH);
            assertThatThrownBy(rig.adapter::createDomain).isInstanceOf(DeviceException.class);
        }
    }

    private static void setLink(String state) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("ip", "link", "set", LINK, state).start().waitFor())
                .isZero();
    }
}
