package weft.bench.contender;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import weft.bench.process.BenchProcess;
import weft.bench.process.ScratchDirectory;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/** libfabric's shm provider, driven from C, since its calls are inline functions. The driver is compiled on use. */
public record Libfabric() implements Contender {
    public static final int MOST_PEERS = 256;

    private static final String SOURCE = "libfabric-perf.c";

    @Override
    public String name() {
        return "libfabric shm";
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) throws IOException {
        var scratch = ScratchDirectory.temporary();
        List<String> program;
        try {
            program = List.of(compile(scratch.path()));
        } catch (IOException e) {
            scratch.close();
            throw e;
        }
        return new Trial() {
            @Override
            public Map<String, Double> measure(Point point) throws IOException {
                return Contender.figuresOf(
                        point, BenchProcess.with(program, JavaPeer.arguments(test, List.of(point), effort)));
            }

            @Override
            public void close() throws IOException {
                scratch.close();
            }
        };
    }

    private static String compile(Path directory) throws IOException {
        Path source = directory.resolve(SOURCE);
        String program = directory.resolve("libfabric-perf").toString();
        try (InputStream text = Objects.requireNonNull(Libfabric.class.getResourceAsStream(SOURCE))) {
            Files.copy(text, source);
        }
        try (BenchProcess compiler =
                BenchProcess.start(List.of("cc", "-O2", source.toString(), "-o", program, "-lfabric"))) {
            compiler.awaitSuccess();
        } catch (IOException e) {
            throw new IOException(
                    "missing: install Debian's libfabric-dev, gcc and libc6-dev (" + e.getMessage() + ")", e);
        }
        return program;
    }
}
