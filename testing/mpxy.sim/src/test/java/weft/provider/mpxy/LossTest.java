package weft.provider.mpxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.device.sim.Hazard;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.spi.FabricContext;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.daemon.SimulatedDaemon;

/** Whole connections between two simulated daemons, with 30% of their datagrams lost, 30% doubled and 30% reordered. */
@Timeout(value = 20, unit = TimeUnit.MINUTES) // For -Dweft.mpxy.seeds=100000.
class LossTest {
    private static final long FIRST = Long.getLong("weft.mpxy.first_seed", 0);
    private static final long SEEDS = Long.getLong("weft.mpxy.seeds", 100);
    private static final Settings SETTINGS = Settings.of(Map.of());
    private static final String TIMERS = "mcm_depth 16\nproxy_tx_depth 4\nproxy_rx_depth 4\n"
            + "mcm_req_timeout_ms 2\nmcm_rep_timeout_ms 1\nmcm_retry_count ";
    private static final EndpointOptions OPTIONS =
            EndpointOptions.of(EndpointKind.MESSAGE).withTimeout(Duration.ofMinutes(5));

    private enum Outcome {
        DELIVERED,
        REJECTED,
        TIMED_OUT
    }

    @Test
    void withRaisedRetriesEveryConnectSucceeds() {
        assertThat(outcomes(FIRST, SEEDS, 60)).containsOnlyKeys(Outcome.DELIVERED, Outcome.REJECTED);
    }

    @Test
    void exhaustedRetriesEndCleanlyOnBothSides() {
        assertThat(outcomes(FIRST, SEEDS, 2)).containsOnlyKeys(Outcome.values());
    }

    private static Map<Outcome, Integer> outcomes(long first, long count, int tries) {
        Config config = Config.parse("test", TIMERS + tries);
        Map<Outcome, Integer> outcomes = new EnumMap<>(Outcome.class);
        for (long seed = first; seed < first + count; seed++) {
            try (Simulation simulation = Simulation.withSeed(seed)) {
                outcomes.merge(run(simulation, config, tries > 2), 1, Integer::sum);
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed + " with " + tries + " tries", e);
            }
        }
        return outcomes;
    }

    private static Outcome run(Simulation simulation, Config config, boolean mustSucceed) throws IOException {
        simulation.inject(Hazard.LOST_DATAGRAMS, 30);
        simulation.inject(Hazard.DOUBLED_DATAGRAMS, 30);
        simulation.inject(Hazard.REORDERED_DATAGRAMS, 30);
        if (simulation.random().nextBoolean()) {
            simulation.inject(Hazard.DELAYS, Hazard.SLOW_THREADS, Hazard.REORDERED_COMPLETIONS);
        }
        Outcome outcome;
        try (Side server = new Side(simulation, "10.0.0.1", config);
                Side client = new Side(simulation, "10.0.0.2", config)) {
            outcome = converse(simulation, server, client, mustSucceed);
            assertThat(simulation.runUntil(() -> server.isEmpty() && client.isEmpty(), Duration.ofMinutes(1)))
                    .as("the daemons have forgotten the connection")
                    .isTrue();
        }
        simulation.runFor(Duration.ofSeconds(1));
        assertThat(simulation.leaks()).isEmpty();
        return outcome;
    }

    private static Outcome converse(Simulation simulation, Side server, Side client, boolean mustSucceed)
            throws IOException {
        boolean reject = simulation.random().nextInt(10) == 0;
        Listener listener = server.fabric.connections().listen(Address.parse("mpxy://10.0.0.1:7471"), OPTIONS);
        Endpoint near = client.fabric.connections().connect(listener.address(), client.queue, OPTIONS);
        List<Endpoint> ends = new ArrayList<>(List.of(near));
        int[] requests = {0};
        listener.onRequest(() -> {
            ConnectionRequest request = listener.poll();
            requests[0]++;
            if (request != null && reject) {
                request.reject(new byte[] {42});
            } else if (request != null) {
                ends.add(request.accept(server.queue));
            }
        });
        simulation.runFor(Duration.ofMinutes(2));
        assertThat(requests[0]).isLessThan(2);

        Outcome outcome;
        if (near.failure() == null && ends.getLast().failure() == null) {
            assertThat(ends).hasSize(2).allMatch(end -> end.state() == EndpointState.CONNECTED);
            boolean forwards = simulation.random().nextBoolean();
            deliver(ends.get(forwards ? 0 : 1), ends.get(forwards ? 1 : 0), forwards ? server : client, mustSucceed);
            outcome = Outcome.DELIVERED;
        } else if (reject && near.failure().reason() == Reason.REJECTED) {
            assertThat(near.peerPrivateData()).containsExactly(42);
            outcome = Outcome.REJECTED;
        } else {
            assertThat(mustSucceed)
                    .as("%s", ends.stream().map(Endpoint::failure).toList())
                    .isFalse();
            // The side that gives up sends one DREQ. If that is lost too, the other learns only that it has gone.
            assertThat(ends)
                    .extracting(end -> end.failure().reason())
                    .contains(Reason.TIMED_OUT)
                    .isSubsetOf(Reason.TIMED_OUT, Reason.CONNECTION_LOST);
            outcome = Outcome.TIMED_OUT;
        }
        ends.forEach(Endpoint::abort);
        listener.close();
        return outcome;
    }

    private static void deliver(Endpoint from, Endpoint to, Side receiver, boolean mustEndInOrder) throws IOException {
        byte[] sent = new byte[300];
        new Random(from.id()).nextBytes(sent);
        byte[] received = new byte[sent.length];
        to.receive(MemorySegment.ofArray(received), 0, sent.length, 0);
        to.receive(MemorySegment.ofArray(new byte[1]), 0, 1, 1);
        from.send(MemorySegment.ofArray(sent), 0, sent.length, 0);
        from.closeAndWait();
        assertThat(receiver.next()).isEqualTo(CompletionKind.RECEIVED);
        assertThat(received).isEqualTo(sent);
        assertThat(receiver.next())
                .isIn(CompletionKind.END, mustEndInOrder ? CompletionKind.END : CompletionKind.FAILED);
    }

    private static final class Side implements AutoCloseable {
        final SimulatedDaemon daemon;
        final Fabric fabric;
        final CompletionQueue queue;

        Side(Simulation simulation, String address, Config config) throws IOException {
            DeviceProvider device = simulation.addMachine(address).device();
            daemon = new SimulatedDaemon(device, SETTINGS, config, _ -> {});
            fabric = new MpxyProvider()
                    .open(new FabricContext(List.of(device), true, SETTINGS), daemon.connect(), daemon::close);
            queue = fabric.createQueue(4);
        }

        CompletionKind next() throws IOException {
            Completions batch = Completions.withCapacity(1);
            assertThat(queue.await(batch, TimeUnit.MINUTES.toNanos(2))).isOne();
            return batch.kind(0);
        }

        boolean isEmpty() {
            return daemon.daemon().lists().size() == 1;
        }

        @Override
        public void close() {
            fabric.close();
        }
    }
}
