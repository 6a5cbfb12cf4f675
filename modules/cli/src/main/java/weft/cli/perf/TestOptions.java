package weft.cli.perf;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.perf.traffic.PerfPlan;
import weft.cli.perf.traffic.PerfPlan.Op;
import weft.cli.perf.traffic.PerfPlan.Test;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.tool.measure.Meter.Timing;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

/** The options that say what to measure, and their defaults. */
final class TestOptions {
    private static final int SMALL = 64;
    private static final int LARGE = 64 << 10;
    private static final int LARGE_DATAGRAM = 1024;
    private static final int CONNECTIONS_AT_ONCE = 200;
    private static final int BATCH = 16;
    private static final int WARM_UP_TIMES = 6;

    @Parameters(paramLabel = "TEST", description = "latency, bandwidth, rate, connect or call. Default: all but call.")
    private List<Test> tests = new ArrayList<>();

    @Option(
            names = "--kind",
            paramLabel = "KIND",
            description = "stream, message or datagram. Default: the provider's own.")
    private @Nullable EndpointKind kind;

    @Option(names = "--op", paramLabel = "OP", description = "send, write or read. Default: send.")
    private Op op = Op.SEND;

    @Option(
            names = "--size",
            paramLabel = "SIZES",
            description =
                    "Such as 64, 4k, 1MiB, a list 64,4k or a doubling range 64..1MiB. Default: 64, and 64k for bandwidth.")
    private @Nullable String sizes;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            description = "How long each test measures, after warming up. Default: 2s.")
    private String time = "2s";

    @Option(
            names = "--warm-up",
            paramLabel = "TIME",
            description = "The most that each test waits for the JIT to finish. Default: six times --time.")
    private @Nullable String warmUp;

    @Option(
            names = "--connections",
            paramLabel = "N",
            split = ",",
            description = "Connections that take turns (default: 1), or that connect asks for at once (default: 200).")
    private @Nullable List<Integer> connections;

    @Option(
            names = "--idle",
            paramLabel = "N",
            split = ",",
            description = "Silent connections on the same queue as the measured ones. Default: 0.")
    private @Nullable List<Integer> idle;

    @Option(
            names = "--batch",
            paramLabel = "N",
            description = "Messages that the rate test posts in one call. Default: 16.")
    private @Nullable Integer batch;

    @Option(
            names = "--completions",
            description = "Move single messages with send and receive, not with trySend and a handler.")
    private boolean completions;

    @Option(names = "--verify", description = "Compare every byte that arrives, which lowers the figures.")
    private boolean verify;

    // The benchmarks use this to alternate between contenders.
    @Option(names = "--paced", hidden = true)
    private boolean paced;

    Timing timing() {
        Duration measured = Units.parseTime(time);
        return new Timing(
                warmUp == null ? measured.multipliedBy(WARM_UP_TIMES) : Units.parseTime(warmUp), measured, paced);
    }

    /** What a provider needs to run these tests. */
    List<Capability> needs() {
        return plans(EndpointKind.MESSAGE, false).getFirst().needs();
    }

    List<PerfPlan> plans(EndpointKind ownKind, boolean encrypted) {
        EndpointKind ofCalls = encrypted ? EndpointKind.STREAM : EndpointKind.MESSAGE;
        if (tests.contains(Test.CALL) && kind != null && kind != ofCalls) {
            throw new UsageException("call chooses its own kind of endpoint; leave out --kind");
        }
        EndpointKind chosen = Objects.requireNonNullElse(kind, op == Op.SEND ? ownKind : EndpointKind.MESSAGE);
        var plans = new ArrayList<PerfPlan>();
        for (Test test : tests.isEmpty() ? List.of(Test.LATENCY, Test.BANDWIDTH, Test.RATE, Test.CONNECT) : tests) {
            boolean connects = test == Test.CONNECT;
            for (int size : sizes(test, chosen)) {
                for (int busy : counts("--connections", connections, connects ? CONNECTIONS_AT_ONCE : 1)) {
                    for (int silent : counts("--idle", connects ? null : idle, 0)) {
                        plans.add(new PerfPlan(
                                test,
                                test == Test.CALL ? ofCalls : chosen,
                                op,
                                size,
                                busy,
                                silent,
                                batch(test, chosen),
                                completions,
                                verify));
                    }
                }
            }
        }
        return plans;
    }

    private static List<Integer> counts(String option, @Nullable List<Integer> given, int otherwise) {
        if (given != null && given.isEmpty()) {
            throw new UsageException(option + " needs a number, or a list such as 1,10,100");
        }
        return given == null ? List.of(otherwise) : given;
    }

    private List<Integer> sizes(Test test, EndpointKind chosen) {
        int large = chosen == EndpointKind.DATAGRAM ? LARGE_DATAGRAM : LARGE;
        List<Integer> asked = sizes == null ? List.of(test == Test.BANDWIDTH ? large : SMALL) : Units.parseSizes(sizes);
        return test == Test.CONNECT ? List.of(1) : asked;
    }

    private int batch(Test test, EndpointKind chosen) {
        boolean possible = chosen == EndpointKind.MESSAGE && op == Op.SEND && !verify;
        if (!possible && batch != null && batch != 1) {
            throw new UsageException("--batch is for --kind message and --op send, without --verify");
        }
        return possible && test == Test.RATE ? Objects.requireNonNullElse(batch, BATCH) : 1;
    }
}
