package weft.dropin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A timed program's server and client, in a folder of their own. */
final class Contender implements AutoCloseable {
    /** A heap of fixed size keeps its growth, which depends on the machine's memory, out of the figures. */
    private static final List<String> OPTIONS = List.of("-XX:+UseSerialGC", "-Xmx1g", "-Xmn32m");

    private final Path folder;
    private final List<Jvm> started = new ArrayList<>();

    Contender() throws IOException {
        folder = Files.createTempDirectory("weft-measure");
    }

    /** Starts both, and returns the client once it is ready for its first round. */
    Jvm warmUp(Class<?> program, String mode, List<String> launcher) throws IOException, InterruptedException {
        Jvm client = start(program, mode, launcher);
        client.awaitReady(1);
        return client;
    }

    /** Starts both, and returns the client. */
    Jvm start(Class<?> program, String mode, List<String> launcher) throws IOException, InterruptedException {
        started.add(new Jvm(folder, launcher, OPTIONS, program));
        started.add(
                new Jvm(folder, launcher, OPTIONS, program, started.getFirst().port(), mode));
        return started.getLast();
    }

    @Override
    public void close() throws IOException {
        started.forEach(Jvm::close);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
