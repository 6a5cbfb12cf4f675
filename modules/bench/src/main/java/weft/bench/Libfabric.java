package weft.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** libfabric's shm provider, driven from C, since its calls are inline functions. The driver is compiled on use. */
record Libfabric() implements Contender {
    static final int MOST_PEERS = 256;

    private static final String SOURCE = "libfabric-perf.c";

    @Override
    public String name() {
        return "libfabric shm";
    }

    @Override
    public Bout open(String test, List<Point> points, Effort effort) throws IOException {
        var scratch = Scratch.temporary();
        List<String> program;
        try {
            program = List.of(compile(scratch.path()));
        } catch (IOException e) {
            scratch.close();
            throw e;
        }
        return new Bout() {
            @Override
            public Map<String, Double> measure(Point point) throws IOException {
                return Contender.figuresOf(
                        point, Child.with(program, JavaPeer.arguments(test, List.of(point), effort)));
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
        try (Child compiler = Child.start(List.of("cc", "-O2", source.toString(), "-o", program, "-lfabric"))) {
            compiler.awaitSuccess();
        } catch (IOException e) {
            throw new IOException(
                    "missing: install Debian's libfabric-dev, gcc and libc6-dev (" + e.getMessage() + ")", e);
        }
        return program;
    }
}
