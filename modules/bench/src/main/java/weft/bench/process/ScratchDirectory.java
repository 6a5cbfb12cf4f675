package weft.bench.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A directory that is removed with all it holds. */
public record ScratchDirectory(Path path) implements AutoCloseable {
    private static final Set<ScratchDirectory> OPEN = ConcurrentHashMap.newKeySet();

    public static ScratchDirectory in(Path parent) throws IOException {
        var scratch = new ScratchDirectory(Files.createTempDirectory(parent, "weft-bench-"));
        OPEN.add(scratch);
        return scratch;
    }

    public static ScratchDirectory temporary() throws IOException {
        return in(Path.of(System.getProperty("java.io.tmpdir")));
    }

    /** For a run that is interrupted: Aeron's files take hundreds of MiB of memory. */
    public static void closeAll() {
        for (ScratchDirectory scratch : OPEN) {
            try {
                scratch.close();
            } catch (IOException e) {
                System.err.println("cannot remove " + scratch.path + ": " + e.getMessage());
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> all = Files.walk(path)) {
            for (Path file : all.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(file);
            }
        }
        OPEN.remove(this);
    }
}
