package weft.device.verbs.adapter;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.verbs.generated.Rdma;

/** What only this device has to get right, beyond the conformance suite. */
class AdapterTest {
    private final Log log = new Log();

    @Test
    void aWorkQueueOutgrowsTheAdaptersLargestCompletionQueue() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            int depth = Math.min(rig.adapter.limits().queueDepth(), 6000); // Soft-RoCE stops at 32,767 entries.
            for (int i = 0; i < 3; i++) {
                ReliablePair pair = rig.loop(log, depth);
                assertThat(pair.receiveEmpty(depth)).isTrue();
                for (int id = 0; id < depth; id++) {
                    assertThat(rig.write(pair, id, Post.SIGNALLED | Post.IMMEDIATE))
                            .isTrue();
                }
                pair.flush();
            }
            rig.pollUntil(() -> log.work.size() == 3 * 2 * depth);
            assertThat(log.work.stream().filter("immediate 7"::equals).count()).isEqualTo(3L * depth);
            assertThat(log.work.stream()
                            .filter(line -> line.startsWith("sent "))
                            .count())
                    .isEqualTo(3L * depth);
        }
    }

    @Test
    void postsThatFollowAnAcceptanceAreNotSentBeforeThePeerCanTakeThem() throws Exception {
        // A dropped packet would not be sent again within the test's time.
        try (Rig rig = new Rig(Map.of("verbs.ack_timeout", "10m", "verbs.traffic_class", "104"))) {
            Queue<ConnectionId> requests = new ConcurrentLinkedQueue<>();
            ConnectionListener listener =
                    rig.own(rig.device.listen(new InetSocketAddress(rig.address, 0), requests::add));
            ConnectionId client = rig.own(rig.device.resolve(listener.address(), log));
            rig.pollUntil(() -> log.events.contains("resolved"));
            rig.own(client.createPair(rig.domain, new QueuePairConfig(rig.queue, log, 40, 40, 0)))
                    .receiveEmpty(40);
            client.connect(new byte[0], Rig.PATH);
            rig.pollUntil(() -> !requests.isEmpty());

            ConnectionId server = rig.own(requests.remove());
            ReliablePair pair = rig.own(server.createPair(rig.domain, new QueuePairConfig(rig.queue, log, 40, 40, 64)));
            server.accept(new byte[0], Rig.PATH, new Log());
            for (int id = 0; id < 40; id++) {
                assertThat(rig.write(pair, id, Post.IMMEDIATE | Post.INLINE)).isTrue();
                pair.flush();
            }
            rig.pollUntil(() -> log.work.size() == 40);
            assertThat(log.work).containsOnly("immediate 7");
        }
    }

    @Test
    void armingDoesNotHideACompletionThatCameJustBefore() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            MemorySegment memory = rig.region.segment();
            // The second write takes effect after the first has, so by then the adapter has reported the first's
            // receive.
            memory.set(JAVA_BYTE, 0, (byte) 1);
            pair.receiveEmpty(1);
            rig.write(pair, 1, Post.IMMEDIATE);
            pair.write(2, memory, 0, 1, rig.region.localKey(), rig.region.address() + 1, rig.region.remoteKey(), 0, 0);
            pair.flush();
            while (memory.get(JAVA_BYTE, 1) == 0) {
                Thread.sleep(1);
            }
            assertThat(rig.queue.arm()).as("quiet, with a completion waiting").isFalse();
            rig.pollUntil(rig.queue::arm);
            assertThat(log.work).containsExactly("immediate 7");
        }
    }

    /** Soft-RoCE raises none of these events, so they are handed in. */
    @Test
    void anErrorEventBreaksItsPairWithTheCauseAndNoOther() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            // Rdma loads libibverbs, so it is touched only once the rig has found an adapter.
            Map<Integer, Status> causes = Map.of(
                    Rdma.IBV_EVENT_QP_ACCESS_ERR(), Status.REMOTE_ACCESS,
                    Rdma.IBV_EVENT_QP_REQ_ERR(), Status.PROTOCOL,
                    Rdma.IBV_EVENT_QP_FATAL(), Status.DEVICE_FAILED);
            rig.loop(log, 4).receiveEmpty(1);
            for (Map.Entry<Integer, Status> cause : causes.entrySet()) {
                Log broken = new Log();
                VerbsPair pair = (VerbsPair) rig.loop(broken, 4);
                pair.receiveEmpty(1);
                pair.adapter.context.onAdapterEvent(cause.getKey(), 0, pair);
                rig.pollUntil(() -> broken.work.size() == 2);
                assertThat(broken.work.getFirst()).startsWith("broken " + cause.getValue());
                assertThat(broken.work.getLast()).isEqualTo("receive 0 FLUSHED");
            }
            assertThat(log.work).isEmpty();
        }
    }

    @Test
    void loopbackIsRefusedBecauseTheKernelTakesItForTheWildcard() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            InetAddress loopback = InetAddress.getLoopbackAddress();
            assertThatThrownBy(() -> rig.device.listen(new InetSocketAddress(loopback, 0), _ -> {}))
                    .isInstanceOfSatisfying(
                            DeviceException.class, e -> assertThat(e.fault()).isEqualTo(Fault.BAD_ADDRESS));
            assertThat(rig.device.reaches(loopback)).isFalse();
            assertThat(rig.device.reaches(rig.address)).isTrue();
        }
    }

    @Test
    void closingInTheWrongOrderHarmsNothing() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            rig.device.close();
            rig.domain.close();
            rig.write(pair, 1, Post.SIGNALLED);
            pair.flush();
            rig.pollUntil(() -> log.work.contains("sent 1"));

            rig.queue.close();
            assertThat(rig.queue.poll()).isZero();
            assertThatThrownBy(() -> rig.write(pair, 2, 0)).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(rig.adapter::createDomain).hasMessageContaining("has been closed");
        }
    }

    @Test
    void postingAndPollingAllocateNothing() throws Exception {
        try (Rig rig = new Rig(Map.of())) {
            Counter counter = new Counter();
            ReliablePair pair = rig.loop(counter, 4);
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 20 && least > 0; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 500; i++) {
                    pair.receiveEmpty(1);
                    rig.write(pair, i, Post.SIGNALLED | Post.IMMEDIATE | Post.INLINE);
                    pair.flush();
                    for (counter.due = 2; counter.due > 0; ) {
                        rig.queue.poll();
                    }
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        }
    }

    private static final class Counter implements WorkHandler {
        int due;

        @Override
        public void onSent(long id) {
            due--;
        }

        @Override
        public void onImmediate(long id, int length, int immediate, boolean written) {
            due--;
        }

        @Override
        public void onSendFailed(long id, Status status) {
            throw new AssertionError(status);
        }

        @Override
        public void onReceiveFailed(long id, Status status) {
            throw new AssertionError(status);
        }

        @Override
        public void onBroken(Status status, String detail) {
            throw new AssertionError(detail);
        }
    }
}
