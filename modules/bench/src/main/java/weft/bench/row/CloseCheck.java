package weft.bench.row;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** Two processes connect, meet, and close at the same moment, over and over. */
public final class CloseCheck extends Check {
    private static final int CLOSES = 10_000;
    private static final int WARM_UP = 100;
    private static final Duration SETTLE = Duration.ofSeconds(2);

    private interface Source {
        Connection next() throws IOException;
    }

    public CloseCheck() {
        super("closes", "both sides close at once, 10,000 times");
    }

    @Override
    List<Finding> run() throws IOException {
        try (BenchProcess server = BenchProcess.start(BenchProcess.java(CloseCheck.class));
                BenchProcess client = BenchProcess.start(BenchProcess.java(CloseCheck.class, server.readLine()))) {
            return Stream.concat(findings("connector", client.output()), findings("listener", server.output()))
                    .toList();
        }
    }

    private static Stream<Finding> findings(String side, List<String> output) {
        String[] figures = output.getLast().split(" ", -1);
        return Stream.of(
                new Finding(side + ": slowest close", Double.parseDouble(figures[0]), 500, "ms"),
                new Finding(side + ": descriptors left", Double.parseDouble(figures[1]), 1, ""),
                new Finding(side + ": shared mappings left", Double.parseDouble(figures[2]), 1, ""));
    }

    /** Listens; or, given an address, connects to it. */
    static void main(String[] args) throws IOException, InterruptedException {
        if (args.length == 0) {
            try (Server server = Weft.listen(ANY_PORT)) {
                IO.println(server.address());
                measure(server::accept);
            }
        } else {
            measure(() -> Weft.connect(args[0], Duration.ofSeconds(10)));
        }
    }

    private static void measure(Source source) throws IOException, InterruptedException {
        // This connection keeps the fabric open, since closing the fabric would hide a leak.
        try (Connection anchor = source.next()) {
            closeTogether(source, WARM_UP);
            pause(anchor);
            long descriptors = descriptors();
            long mappings = sharedMappings();
            meet(anchor);
            long slowest = closeTogether(source, CLOSES);
            pause(anchor);
            IO.println(slowest / 1e6 + " " + (descriptors() - descriptors) + " " + (sharedMappings() - mappings));
            meet(anchor);
        }
    }

    private static long closeTogether(Source source, int times) throws IOException {
        long slowest = 0;
        for (int i = 0; i < times; i++) {
            Connection connection = source.next();
            meet(connection);
            long start = System.nanoTime();
            connection.close();
            slowest = Math.max(slowest, System.nanoTime() - start);
        }
        return slowest;
    }

    private static void meet(Connection connection) throws IOException {
        connection.output().write(1);
        connection.input().skipNBytes(1);
    }

    /** Mappings are released in batches, a little later. */
    private static void pause(Connection anchor) throws IOException, InterruptedException {
        meet(anchor);
        Thread.sleep(SETTLE);
    }

    private static long descriptors() throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return open.count();
        }
    }

    private static long sharedMappings() throws IOException {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return mappings.filter(line -> line.contains("/memfd:")).count();
        }
    }
}
