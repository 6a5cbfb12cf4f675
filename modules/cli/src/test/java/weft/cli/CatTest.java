package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Connection;
import weft.fabric.Weft;

class CatTest {
    private static final Duration CONNECT = Duration.ofSeconds(10);

    @TempDir
    Path directory;

    @Test
    void carriesBothDirectionsAtOnce() throws Exception {
        Path forth = randomFile("forth", 3_000_001);
        Path back = randomFile("back", 2_000_003);
        try (Run listener = Run.after("exec <" + back + " >" + forth + ".out", "cat", "--listen", Run.ANY_PORT);
                Run client = Run.after("exec <" + forth + " >" + back + ".out", "cat", listener.listeningAddress())) {
            client.assertSucceeds();
            listener.assertSucceeds();
        }
        assertThat(Files.mismatch(forth, Path.of(forth + ".out"))).isEqualTo(-1);
        assertThat(Files.mismatch(back, Path.of(back + ".out"))).isEqualTo(-1);
    }

    @Test
    void aPeerKilledAfterItsHalfCloseIsNoticedWhileInputIsSilent() throws Exception {
        try (Run listener = Run.weft("cat", "--listen", Run.ANY_PORT);
                Run client = Run.weft("cat", listener.listeningAddress())) {
            client.process.outputWriter(UTF_8).append("all of it").close();
            assertThat(listener.output()).isEqualTo("all of it");
            client.kill();
            listener.assertFails(1, "127.0.0.1");
        }
    }

    @Test
    void aKilledListenerIsAFailureAndNotAnEnd() throws Exception {
        try (Run listener = Run.weft("cat", "--listen", Run.ANY_PORT);
                Run client = Run.after("exec </dev/null", "cat", listener.listeningAddress())) {
            listener.process.outputWriter(UTF_8).append("half\n").flush();
            assertThat(client.process.inputReader(UTF_8).readLine()).isEqualTo("half");
            listener.kill();
            client.assertFails(1, "127.0.0.1");
        }
    }

    @Test
    void aFullDiskFailsBothSides() throws Exception {
        Assumptions.assumeTrue(Files.exists(Path.of("/dev/full")), "needs /dev/full");
        try (Run listener = Run.after("exec >/dev/full; export LC_ALL=C", "cat", "--listen", Run.ANY_PORT)) {
            Connection client = Weft.connect(listener.listeningAddress(), CONNECT);
            try {
                client.output().write(1);
                listener.assertFails(1, "standard output", "No space left");
                assertThatIOException().isThrownBy(() -> client.input().read());
            } finally {
                client.abort();
            }
        }
    }

    private Path randomFile(String name, int size) throws IOException {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return Files.write(directory.resolve(name), bytes);
    }
}
