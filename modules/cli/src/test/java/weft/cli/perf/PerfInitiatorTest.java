package weft.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weft.cli.peer.Dialogue;
import weft.cli.peer.LinkedPair;
import weft.cli.perf.traffic.PerfPlan;
import weft.cli.perf.traffic.PerfPlan.Op;
import weft.device.DeviceProvider;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.spi.FabricProvider;
import weft.tool.measure.Meter;

class PerfInitiatorTest {
    private static final int SIZE = 1000;
    private static final Meter.Timing BRIEFLY = new Meter.Timing(Duration.ofMillis(12), Duration.ofMillis(2), false);

    static Stream<String> routes() {
        return FabricProvider.installed().stream()
                .flatMap(provider -> DeviceProvider.installed().stream()
                        .filter(device -> device.rank() >= 0)
                        .map(device -> provider.name() + "+" + device.name()));
    }

    @ParameterizedTest
    @MethodSource("routes")
    void runsEveryTestThatTheProviderCan(String route) throws Exception {
        try (LinkedPair pair = openIfUsable(route)) {
            var responder = new FutureTask<>(() -> {
                new PerfResponder(pair.listening(), PerfProtocol.open(pair.accepted())).serve();
                return null;
            });
            Thread.ofPlatform().start(responder);

            List<PerfPlan> plans = plans().filter(
                            plan -> pair.connecting().capabilities().containsAll(plan.needs()))
                    .toList();
            Dialogue dialogue = PerfProtocol.open(pair.connected());
            dialogue.send(plans.size());
            for (PerfPlan plan : plans) {
                var delivered = new ArrayList<Long>();
                PerfInitiator.run(
                        plan,
                        BRIEFLY,
                        pair.connecting(),
                        dialogue,
                        result -> delivered.add(result.totals().delivered()));
                assertThat(delivered).as("%s", plan).hasSize(1).allMatch(count -> count > 0);
            }
            responder.get();
        }
    }

    private static Stream<PerfPlan> plans() {
        var plans = new ArrayList<PerfPlan>();
        for (EndpointKind kind : EndpointKind.values()) {
            int connections = kind == EndpointKind.DATAGRAM ? 1 : 2;
            plans.add(new PerfPlan(PerfPlan.Test.CONNECT, kind, Op.SEND, 1, 3, 0, 1, false, false));
            for (Op op : kind == EndpointKind.MESSAGE ? List.of(Op.values()) : List.of(Op.SEND)) {
                int batch = kind == EndpointKind.MESSAGE && op == Op.SEND ? 3 : 1;
                plans.add(new PerfPlan(PerfPlan.Test.LATENCY, kind, op, SIZE, connections, 0, 1, false, true));
                plans.add(new PerfPlan(PerfPlan.Test.BANDWIDTH, kind, op, SIZE, connections, 0, 1, true, true));
                plans.add(new PerfPlan(
                        PerfPlan.Test.RATE, kind, op, 1, connections, connections - 1, batch, false, false));
            }
        }
        return plans.stream();
    }

    /** An RDMA adapter, even where there is one, does not serve the loopback address. */
    private static LinkedPair openIfUsable(String route) throws IOException {
        try {
            return LinkedPair.over(route);
        } catch (FabricException e) {
            Assumptions.assumeFalse(
                    e.reason() == Reason.UNAVAILABLE || e.reason() == Reason.BAD_ADDRESS, e.getMessage());
            throw e;
        }
    }
}
