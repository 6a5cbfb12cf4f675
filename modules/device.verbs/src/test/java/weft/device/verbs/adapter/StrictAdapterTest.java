package weft.device.verbs.adapter;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.device.verbs.StrictAdapter.INFINIBAND;
import static weft.device.verbs.StrictAdapter.MANA;
import static weft.device.verbs.StrictAdapter.MLX5;
import static weft.device.verbs.StrictAdapter.call;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.DeviceWait;
import weft.device.Fault;
import weft.device.Feature;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;

/** What hardware insists on and Soft-RoCE forgives. */
class StrictAdapterTest {
    private final Log log = new Log();

    @Test
    void aWriteDoesNotOvertakeARead() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            MemorySegment memory = rig.region.segment();
            memory.set(JAVA_BYTE, 0, (byte) 2);
            memory.set(JAVA_BYTE, 4096, (byte) 1);
            pair.read(1, memory, 100, 1, rig.region.localKey(), rig.region.address() + 4096, rig.region.remoteKey(), 0);
            rig.write(pair, 2, Post.SIGNALLED);
            pair.flush();
            rig.pollUntil(() -> log.work.contains("sent 2"));
            assertThat(memory.get(JAVA_BYTE, 100)).isEqualTo((byte) 1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSharedReceiveThatADeadPeerHadBegunToFillIsNotLost(boolean closeAtOnce) throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            SharedReceiveQueue shared = rig.own(rig.domain.createSharedReceiveQueue(rig.queue, 1));
            ReliablePair doomed = sharing(rig, shared);
            shared.receive(5, rig.region.segment(), 0, 64, rig.region.localKey());
            assertThat(call("begin_message", doomed.address().number())).isOne();
            if (closeAtOnce) {
                doomed.close();
                ReliablePair healthy = sharing(rig, shared);
                healthy.send(1, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, 0, 0);
                healthy.flush();
            } else {
                doomed.fail();
            }
            rig.pollUntil(() -> !log.work.isEmpty());
            assertThat(log.work).containsExactly(closeAtOnce ? "received 5" : "receive 5 FLUSHED");
            doomed.close();
            rig.pollUntil(() -> call("is_destroyed", doomed.address().number()) == 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"completion", "shared"})
    void anErrorOfAQueueBreaksThePairsThatUseIt(String which) throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ReliablePair pair = sharing(rig, rig.own(rig.domain.createSharedReceiveQueue(rig.queue, 1)));
            call("fail_" + which + "_queue", pair.address().number());
            rig.pollUntil(() -> !log.work.isEmpty());
            assertThat(log.work)
                    .singleElement()
                    .asString()
                    .startsWith("broken DEVICE_FAILED")
                    .contains(which);
        }
    }

    @Test
    void manaSendsBytesButNoneInline() throws Exception {
        try (Rig rig = new Rig(MANA, Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            assertThat(pair.inlineLimit()).isZero();
            rig.write(pair, 1, Post.SIGNALLED);
            pair.flush();
            rig.pollUntil(() -> !log.work.isEmpty());
            assertThat(log.work).containsExactly("sent 1");
            assertThat(rig.adapter.offers(Feature.DATAGRAMS)).isFalse();
            assertThatThrownBy(() -> rig.domain.createSharedReceiveQueue(rig.queue, 1))
                    .isInstanceOfSatisfying(
                            DeviceException.class, e -> assertThat(e.fault()).isEqualTo(Fault.UNAVAILABLE));
        }
    }

    @Test
    void exchangedAddressesUseThePartitionTheRoutingHeaderAndTheServiceLevel() throws Exception {
        try (Rig rig = new Rig(INFINIBAND, Map.of("verbs.service_level", "5"))) {
            int pair = rig.loop(log, 4).address().number();
            assertThat(call("partition", pair)).isEqualTo(3);
            assertThat(call("service_level", pair)).isEqualTo(5);
        }
        try (Rig rig = new Rig(MLX5, Map.of("verbs.traffic_class", "104"))) {
            assertThat(call("service_level", rig.loop(log, 4).address().number()))
                    .isEqualTo(3);
        }
    }

    @Test
    void theWildcardPrefersInfiniBandAndPassesOverEfa() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            assertThat(rig.device.adapter(new InetSocketAddress(0).getAddress()))
                    .hasToString("port 1 of mlx5_1");
        }
    }

    @Test
    void theDeepestQueueThatIsDeclaredCanBeMade() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            assertThat(rig.pair(log, rig.adapter.limits().queueDepth()).inlineLimit())
                    .isPositive();
        }
    }

    @Test
    void aWorkQueueGivesBackWhatItGrewBy() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ReliablePair staying = rig.loop(log, 4);
            long before = call("locked", 0);
            List.of(rig.pair(log, 60), rig.pair(log, 500)).forEach(ReliablePair::close);
            rig.pollUntil(() -> call("locked", 0) == before);
            rig.write(staying, 1, Post.SIGNALLED);
            staying.flush();
            rig.pollUntil(() -> log.work.contains("sent 1"));
        }
    }

    @Test
    void aQueueThatDoesNotFitInLockedMemoryIsTriedOnce() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            call("allow", 8192);
            long before = call("pair_attempts", 0);
            assertThatThrownBy(() -> rig.pair(log, 60))
                    .isInstanceOfSatisfying(
                            DeviceException.class, e -> assertThat(e.fault()).isEqualTo(Fault.NO_RESOURCES));
            assertThat(call("pair_attempts", 0) - before).isOne();
        }
    }

    @Test
    void aReceiveOnTheHeapIsRefused() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            assertThatThrownBy(() -> pair.receive(1, MemorySegment.ofArray(new byte[8]), 0, 8, rig.region.localKey()))
                    .isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void aSleeperIsWokenByTheChannelAndNotByTheDevicesThread() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ReliablePair pair = rig.loop(log, 4);
            long start = System.nanoTime();
            for (int round = 0; round < 20; round++) {
                DeviceWait wait = rig.queue.prepareWait();
                rig.write(pair, round, Post.SIGNALLED);
                pair.flush();
                if (round % 3 != 0) {
                    rig.queue.poll(); // The event outlasts its completion.
                }
                wait.await(TimeUnit.SECONDS.toNanos(20));
                rig.queue.poll();
            }
            assertThat(System.nanoTime() - start).isLessThan(TimeUnit.SECONDS.toNanos(20));
            assertThat(log.work).hasSize(20);
            assertThat(rig.wakeUps).hasValue(0);

            rig.write(pair, 20, Post.SIGNALLED);
            pair.flush();
            assertThat(rig.queue.prepareWait())
                    .as("a wait, with a completion waiting")
                    .isNull();
            rig.pollUntil(rig.queue::arm);
            assertThat(log.work).hasSize(21);
            rig.write(pair, 21, Post.SIGNALLED);
            pair.flush();
            rig.pollUntil(() -> rig.wakeUps.get() > 0);
        }
    }

    /** The kernel hangs up a removed adapter's channel, so every sleep on it would end at once. */
    @Test
    void nobodySleepsOnTheChannelOfARemovedAdapter() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            ((VerbsPair) rig.loop(log, 4)).adapter.context.lose("has been removed");
            rig.pollUntil(() -> !log.work.isEmpty());
            DeviceWait wait = rig.queue.prepareWait();
            if (wait != null) {
                wait.await(0);
            }
            assertThat(wait).isNull();
        }
    }

    @Test
    void aConnectionSurvivesAStaleRejectionAndAFailOverAndItsCloseIsRepeated() throws Exception {
        try (Rig rig = new Rig(MLX5, Map.of())) {
            Queue<ConnectionId> requests = new ConcurrentLinkedQueue<>();
            ConnectionListener listener = rig.own(rig.device.listen(new InetSocketAddress(MLX5, 0), requests::add));
            call("fail_over", listener.address().getPort());
            call("reject_as_stale", 1);
            ConnectionId client = rig.device.resolve(listener.address(), log);
            rig.pollUntil(() -> log.events.contains("resolved"));
            ReliablePair pair = client.createPair(rig.domain, new QueuePairConfig(rig.queue, log, 4, 4, 0));
            client.connect(new byte[0], Rig.PATH);
            rig.pollUntil(() -> !requests.isEmpty() || log.events.size() > 1);
            assertThat(log.events).containsExactly("resolved");

            Log accepted = new Log();
            ConnectionId server = rig.own(requests.remove());
            rig.own(server.createPair(rig.domain, new QueuePairConfig(rig.queue, accepted, 4, 4, 0)));
            server.accept(new byte[0], Rig.PATH, accepted);
            rig.pollUntil(() -> log.events.contains("established"));
            pair.close();
            client.close();
            rig.pollUntil(() -> accepted.events.contains("disconnected"));
        }
    }

    private ReliablePair sharing(Rig rig, SharedReceiveQueue shared) throws DeviceException {
        ReliablePair pair =
                rig.own(rig.domain.createReliablePair(new QueuePairConfig(rig.queue, log, 4, 0, 0, shared)));
        pair.connect(pair.address(), Rig.PATH);
        return pair;
    }
}
