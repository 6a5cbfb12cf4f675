package weft.bench;

import java.io.IOException;
import java.util.List;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.bench.Contender.Sample;

/** Runs {@code weft perf}, as a user would. */
record WeftPerf(List<String> weft) {
    WeftPerf onOneCore() throws IOException {
        return new WeftPerf(Child.onOneCore(weft));
    }

    /** A test on a route such as {@code rsocket+shm}. */
    Contender test(String route, Metric metric, int size, String... options) {
        String[] parts = route.split("\\+", 2);
        List<String> command = Child.with(
                Child.with(
                        weft,
                        "perf",
                        metric.test(),
                        "--json",
                        "--time=1s",
                        "--size=" + size,
                        "--provider=" + parts[0],
                        "--device=" + parts[1]),
                (Object[]) options);
        return new Contender("Weft " + route, () -> {
            try (Child child = Child.start(command)) {
                String json = child.result();
                // Connecting is not the data path.
                return metric == Metric.CONNECT
                        ? Sample.of(field(json, metric.field()))
                        : new Sample(
                                field(json, metric.field()), OptionalDouble.of(field(json, "allocated_bytes_per_op")));
            }
        });
    }

    private static double field(String json, String name) throws IOException {
        Matcher field = Pattern.compile("\"" + name + "\":([0-9.]+)").matcher(json);
        if (!field.find()) {
            throw new IOException("weft perf printed no " + name + ": " + json);
        }
        return Double.parseDouble(field.group(1));
    }
}
