package weft.bench.trial;

import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.bench.process.BenchProcess;
import weft.bench.report.Kind;

/** One side of a comparison. Equal contenders share their measurements. */
public interface Contender {

    String name();

    /** Sets up a test of these points. */
    Trial open(String test, List<Point> points, Effort effort) throws IOException;

    default Kind kind() {
        return Kind.PEER;
    }

    /** Runs a command that prints one line as {@code weft perf --json} does. */
    static Map<String, Double> figuresOf(Point point, List<String> command) throws IOException {
        try (BenchProcess child = BenchProcess.start(command)) {
            return figuresAt(point, String.join("\n", child.output()));
        }
    }

    /** Reads such a line, which must be about this point. */
    static Map<String, Double> figuresAt(Point point, String line) throws IOException {
        var numbers = new HashMap<String, Double>();
        try {
            JsonParser.parseString(line).getAsJsonObject().asMap().forEach((name, value) -> {
                if (value.isJsonPrimitive() && value.getAsJsonPrimitive().isNumber()) {
                    numbers.put(name, value.getAsDouble());
                }
            });
        } catch (JsonParseException | IllegalStateException e) {
            throw new IOException("it printed this in place of a result: " + line, e);
        }
        var measured = new Point(
                numbers.getOrDefault("size", 0.0).intValue(),
                numbers.getOrDefault("connections", 1.0).intValue(),
                numbers.getOrDefault("idle", 0.0).intValue());
        if (!measured.equals(point)) {
            throw new IOException("it measured " + measured + " in place of " + point);
        }
        return numbers;
    }
}
