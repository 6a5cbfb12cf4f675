package weft.bench.peer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import org.HdrHistogram.Histogram;
import weft.bench.process.BenchProcess;
import weft.tool.measure.JitActivity;
import weft.tool.measure.Meter;
import weft.tool.measure.Meter.Timing;
import weft.tool.measure.RoundTotals;
import weft.tool.text.Json;

/**
 * Does for a {@link Peer} what {@code weft perf --json} does for Weft: starts a second process, and prints a line for
 * each measurement, {@linkplain Timing#paced paced}. The two agree on each round over that process's standard input and output.
 *
 * <pre>PEER DIRECTORY WARM-UP-MS latency|flood MEASURED-MS SIZE:CONNECTIONS...</pre>
 */
public final class PeerPerf {
    private static final long NO_MORE_ROUNDS = 0;

    private final Peer peer;
    private final Path directory;
    private final boolean latency;
    private final Timing timing;
    private final List<String> tests;

    private PeerPerf(List<String> arguments) {
        peer = Peer.valueOf(arguments.get(0));
        directory = Path.of(arguments.get(1));
        latency = arguments.get(3).equals("latency");
        timing = new Timing(
                Duration.ofMillis(Long.parseLong(arguments.get(2))),
                Duration.ofMillis(Long.parseLong(arguments.get(4))),
                true);
        tests = arguments.subList(5, arguments.size());
    }

    static void main(String[] args) throws IOException {
        try (BenchProcess responder = BenchProcess.start(BenchProcess.java(Responder.class, (Object[]) args))) {
            Thread.ofPlatform().daemon().start(() -> exitIfItFails(responder));
            new PeerPerf(List.of(args)).initiate(responder);
        }
    }

    /** The second process. */
    static final class Responder {
        private Responder() {}

        static void main(String[] args) throws IOException {
            var _ = ProcessHandle.current().parent().orElseThrow().onExit().thenRun(() -> System.exit(1));
            new PeerPerf(List.of(args)).respond();
        }
    }

    /** The measuring loops spin, and would never notice that the other process has died. */
    private static void exitIfItFails(BenchProcess responder) {
        try {
            responder.awaitSuccess();
        } catch (IOException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private void initiate(BenchProcess responder) throws IOException {
        for (String test : tests) {
            Side side = side(test, true);
            try (PeerTraffic traffic = peer.open(side)) {
                responder.tell("open");
                traffic.connect();
                responder.readLine();
                var meter = new Meter((count, roundTrips) -> round(traffic, responder, count, roundTrips));
                meter.measure(timing, (tally, roundTrips) -> IO.println(json(side, tally, roundTrips)));
                responder.tell(NO_MORE_ROUNDS);
                responder.readLine();
            }
        }
        responder.process().onExit().join();
    }

    private RoundTotals round(PeerTraffic traffic, BenchProcess responder, long count, Histogram roundTrips)
            throws IOException {
        responder.tell(count);
        long start = System.nanoTime();
        if (latency) {
            traffic.ping(count, roundTrips);
        } else {
            traffic.flood(count);
        }
        long delivered = Long.parseLong(responder.readLine());
        long nanos = System.nanoTime() - start;
        return new RoundTotals(delivered, nanos, 0, Long.parseLong(responder.readLine()) + JitActivity.work());
    }

    private void respond() throws IOException {
        for (String test : tests) {
            IO.readln();
            try (PeerTraffic traffic = peer.open(side(test, false))) {
                traffic.connect();
                IO.println("connected");
                for (long count; (count = Long.parseLong(IO.readln())) != NO_MORE_ROUNDS; ) {
                    IO.println(latency ? traffic.echo(count) : traffic.drain(count));
                    IO.println(JitActivity.work());
                }
            }
            IO.println("closed");
        }
    }

    private Side side(String test, boolean initiates) throws IOException {
        String[] numbers = test.split(":", 2);
        Path own = Files.createDirectories(directory.resolve(test));
        return new Side(initiates, latency, Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]), own);
    }

    private String json(Side side, RoundTotals tally, Histogram roundTrips) {
        var fields = new HashMap<String, Object>();
        fields.put("size", side.size());
        fields.put("connections", side.connections());
        if (latency) {
            fields.put("p50_us", roundTrips.getValueAtPercentile(50) / 2e3);
            fields.put("p99_us", roundTrips.getValueAtPercentile(99) / 2e3);
        } else {
            fields.put("per_second", tally.perSecond());
            fields.put("gb_per_s", tally.perSecond() * side.size() / 1e9);
        }
        return Json.of(fields);
    }
}
