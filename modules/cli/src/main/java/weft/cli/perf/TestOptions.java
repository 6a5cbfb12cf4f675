package weft.cli.perf;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.common.Units;
import weft.cli.common.UsageException;
import weft.cli.perf.Plan.Op;
import weft.cli.perf.Plan.Test;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;

/** The options that say what to measure, and their defaults. */
final class TestOptions {
    private static final int SMALL = 64;
    private static final int LARGE = 64 << 10;
    private static final int LARGE_DATAGRAM = 1024;
    private static final int CONNECTIONS_AT_ONCE = 200;
    private static final int BATCH = 16;

    @Parameters(paramLabel = "TEST", description = "latency, bandwidth, rate or connect. Default: all.")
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
            names = "--connections",
            paramLabel = "N",
            description = "Connections that take turns (default: 1), or that connect asks for at once (default: 200).")
    private @Nullable Integer connections;

    @Option(
            names = "--batch",
            paramLabel = "N",
            description = "Messages that the rate test posts in one call. Default: 16.")
    private @Nullable Integer batch;

    @Option(names = "--verify", description = "Compare every byte that arrives, which lowers the figures.")
    private boolean verify;

    Duration time() {
        return Units.parseTime(time);
    }

    /** What a provider needs to run these tests. */
    List<Capability> needs() {
        return plans(EndpointKind.MESSAGE).getFirst().needs();
    }

    List<Plan> plans(EndpointKind ownKind) {
        EndpointKind chosen = Objects.requireNonNullElse(kind, op == Op.SEND ? ownKind : EndpointKind.MESSAGE);
        var plans = new ArrayList<Plan>();
        for (Test test : tests.isEmpty() ? List.of(Test.values()) : tests) {
            int count = Objects.requireNonNullElse(connections, test == Test.CONNECT ? CONNECTIONS_AT_ONCE : 1);
            for (int size : sizes(test, chosen)) {
                plans.add(new Plan(test, chosen, op, size, count, batch(test, chosen), verify));
            }
        }
        return plans;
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
