package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Two devices in this process. */
@EnabledOnOs(OS.LINUX)
abstract class TwoNodes {
    Node client;
    Node server;
    End near;
    End far;

    @BeforeEach
    void open() throws Exception {
        client = new Node();
        server = new Node();
        connectAgain();
    }

    void connectAgain() throws Exception {
        End[] ends = client.connect(server);
        near = ends[0];
        far = ends[1];
    }

    void pollUntil(BooleanSupplier condition) {
        Node.pollUntil(condition, client, server);
    }

    static List<String> mappings(String name) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
            return lines.filter(line -> line.contains(name)).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Counts the kinds that a device opens, since the test runner opens files meanwhile. */
    static int descriptors() {
        int count = 0;
        try (DirectoryStream<Path> all = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : all) {
                try {
                    count += Files.readSymbolicLink(descriptor).toString().matches("(socket|anon_inode|/memfd):.*")
                            ? 1
                            : 0;
                } catch (IOException _) {
                    // Closed meanwhile.
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return count;
    }

    @AfterEach
    void close() throws Exception {
        client.close();
        server.close();
        assertEquals(List.of(), mappings("memfd:weft-"));
    }
}
