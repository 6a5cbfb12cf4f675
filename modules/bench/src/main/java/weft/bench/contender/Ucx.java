package weft.bench.contender;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import weft.bench.process.BenchProcess;
import weft.bench.process.ScratchDirectory;
import weft.bench.report.Metric;
import weft.bench.report.Spread;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/**
 * Runs one test of {@code ucx_perftest} between two processes, over UCX's shared-memory transports.
 *
 * <p>It runs for a count, which is worked out from the speed of its last turn. Its processes are new for each turn, so
 * a run that is not counted leads in. It gives one percentile, and that of only the last 2,048 round trips, so the runs
 * of a latency give the median and the 99th in turn.
 */
public record Ucx(String perftest) implements Contender {
    private static final Map<String, String> SHARED_MEMORY = Map.of("UCX_TLS", "posix,cma,self");
    private static final Duration LATENCY_RUN = Duration.ofMillis(60);
    private static final Duration LEAD_IN = Duration.ofMillis(30);
    private static final int PROBE_BYTES = 64 << 20;
    private static final int MOST_PROBES = 50_000;
    private static final int LEAST_ITERATIONS = 20;

    /** A line of its results. */
    record Line(double percentileMicros, double perSecond) {
        /** The columns are the name; iterations; percentile, recent and overall latency; two bandwidths; two rates. */
        static Line parse(String text) throws IOException {
            String[] columns = text.strip().split(",", -1);
            if (columns.length != 9) {
                throw new IOException("ucx_perftest printed no result: " + text);
            }
            return new Line(Double.parseDouble(columns[2]), Double.parseDouble(columns[8]));
        }
    }

    @Override
    public String name() {
        return "UCX " + perftest;
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) {
        boolean latency = test.equals(Metric.MEDIAN.test());
        int runs = latency ? 2 * (int) Math.max(effort.time().dividedBy(LATENCY_RUN) / 2, 1) : 1;
        return new Trial() {
            private double perSecond;

            @Override
            public void prepare(Point point) throws IOException, InterruptedException {
                noteSpeed(run(List.of(batchLine(point, Math.min(PROBE_BYTES / point.size(), MOST_PROBES), 50))));
            }

            private void noteSpeed(List<Line> lines) {
                // The rate of a latency test counts both directions.
                perSecond = lines.getLast().perSecond() / (latency ? 2 : 1);
            }

            private long countFor(Duration time) {
                return (long) (perSecond * time.toMillis() / 1e3);
            }

            @Override
            public Map<String, Double> measure(Point point) throws IOException, InterruptedException {
                var batch = new ArrayList<>(List.of(batchLine(point, countFor(LEAD_IN), 50)));
                for (int run = 0; run < runs; run++) {
                    batch.add(batchLine(point, countFor(effort.time()) / runs, run % 2 == 0 ? 50 : 99));
                }
                List<Line> lines = run(batch).subList(1, batch.size());
                noteSpeed(lines);
                return latency ? latencies(lines) : rates(lines.getFirst(), point);
            }
        };
    }

    /** The runs gave the median and the 99th percentile in turn. */
    static Map<String, Double> latencies(List<Line> runs) {
        var medians = new ArrayList<Double>();
        var tails = new ArrayList<Double>();
        for (int run = 0; run < runs.size(); run++) {
            (run % 2 == 0 ? medians : tails).add(runs.get(run).percentileMicros());
        }
        return Map.of(
                Metric.MEDIAN.field(), Spread.of(medians).median(),
                Metric.P99.field(), Spread.of(tails).median());
    }

    static Map<String, Double> rates(Line run, Point point) {
        return Map.of(
                Metric.RATE.field(), run.perSecond(), Metric.BANDWIDTH.field(), run.perSecond() * point.size() / 1e9);
    }

    private String batchLine(Point point, long iterations, int percentile) {
        long count = Math.max(iterations, LEAST_ITERATIONS);
        return "run -t " + perftest + " -s " + point.size() + " -n " + count + " -w " + count / 10 + " -R "
                + percentile;
    }

    private static List<Line> run(List<String> batch) throws IOException, InterruptedException {
        int port = freePort();
        try (var scratch = ScratchDirectory.temporary()) {
            Path file = Files.write(scratch.path().resolve("batch"), batch);
            List<String> command = BenchProcess.with(List.of("ucx_perftest"), "-p", port, "-b", file, "-f", "-v");
            try (BenchProcess server = startServer(command)) {
                awaitListening(server, port);
                try (BenchProcess client = BenchProcess.start(BenchProcess.with(command, "127.0.0.1"), SHARED_MEMORY)) {
                    List<String> output = client.output();
                    server.output();
                    return results(output, batch.size());
                }
            }
        }
    }

    private static List<Line> results(List<String> output, int expected) throws IOException {
        var lines = new ArrayList<Line>();
        for (String text : output) {
            if (text.startsWith("run,")) {
                lines.add(Line.parse(text));
            }
        }
        if (lines.size() != expected) {
            throw new IOException("ucx_perftest gave " + lines.size() + " of " + expected + " results: " + output);
        }
        return lines;
    }

    private static BenchProcess startServer(List<String> command) throws IOException {
        try {
            return BenchProcess.start(command, SHARED_MEMORY);
        } catch (IOException e) {
            throw new IOException("missing: install Debian's ucx-utils, which has ucx_perftest", e);
        }
    }

    private static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** Asks the kernel, since the server would take a trial connection for its one client. */
    private static void awaitListening(BenchProcess server, int port) throws IOException, InterruptedException {
        String listening = ":%04X 00000000:0000 0A".formatted(port);
        while (!Files.readString(Path.of("/proc/net/tcp")).contains(listening)) {
            if (!server.process().isAlive()) {
                throw new IOException("ucx_perftest ended before it listened on port " + port);
            }
            Thread.sleep(10);
        }
    }
}
