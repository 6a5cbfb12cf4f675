package weft.bench.trial;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.bench.process.BenchProcess;

/** A pair of JVMs that stays warm between its turns, and runs as {@code weft perf --json --paced} does. */
public final class PacedTrial implements Trial {
    /** Resting takes branches that the warm-up never took, and the JIT has to see those too. */
    private static final int UNCOUNTED_TURNS = 2;

    private final List<String> command;
    private final Closeable files;
    private @Nullable BenchProcess child;

    /** The command must run the points in the order in which they are prepared. */
    public PacedTrial(List<String> command, Closeable files) {
        this.command = command;
        this.files = files;
    }

    @Override
    public void prepare(Point point) throws IOException {
        if (child == null) {
            child = BenchProcess.start(command);
        } else {
            child.tell("next");
        }
        child.readLine();
        for (int turn = 0; turn < UNCOUNTED_TURNS; turn++) {
            measure(point);
        }
    }

    @Override
    public Map<String, Double> measure(Point point) throws IOException {
        if (child == null) {
            throw new IllegalStateException("no point has been prepared");
        }
        child.tell("again");
        return Contender.figuresAt(point, child.readLine());
    }

    @Override
    public void close() throws IOException {
        try (files;
                BenchProcess running = child) {
            if (running != null) {
                running.process().getOutputStream().close();
                running.output();
            }
        }
    }
}
