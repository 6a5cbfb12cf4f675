package weft.bench.contender;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import weft.bench.process.BenchProcess;
import weft.bench.report.Kind;
import weft.bench.report.Metric;
import weft.bench.report.Spread;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/** A command, timed from its start until it has exited: the median of as many runs as fit in the time. */
public record StartUp(String name, Kind kind, List<String> command) implements Contender {
    static final class Empty {
        private Empty() {}

        public static void main(String[] args) {}
    }

    /** An empty program on the plain JDK, which starts from its default class archive. */
    public static StartUp emptyProgram() throws IOException {
        try {
            Path classes = Path.of(Empty.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            return new StartUp(
                    "an empty Java program",
                    Kind.FLOOR,
                    List.of(BenchProcess.jvm().getFirst(), "--class-path", classes.toString(), Empty.class.getName()));
        } catch (URISyntaxException e) {
            throw new IOException("cannot find the benchmarks' own classes", e);
        }
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) {
        return _ -> measure(effort);
    }

    private Map<String, Double> measure(Effort effort) throws IOException {
        milliseconds(); // Brings its files into memory.
        var times = new ArrayList<Double>();
        for (double total = 0; total < effort.time().toMillis(); total += times.getLast()) {
            times.add(milliseconds());
        }
        return Map.of(Metric.START.field(), Spread.of(times).median());
    }

    private double milliseconds() throws IOException {
        long start = System.nanoTime();
        try (BenchProcess child = BenchProcess.start(command)) {
            child.output();
        }
        return (System.nanoTime() - start) / 1e6;
    }
}
