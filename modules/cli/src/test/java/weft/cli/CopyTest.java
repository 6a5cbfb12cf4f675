package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataOutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Connection;
import weft.fabric.Weft;

class CopyTest {
    @TempDir
    Path outside;

    @TempDir
    Path into;

    @Test
    void copiesSeveralFiles() throws Exception {
        byte[] bytes = new byte[1_000_003];
        new Random(1).nextBytes(bytes);
        Path large = Files.write(outside.resolve("a large one"), bytes);
        Path empty = Files.createFile(outside.resolve("empty"));
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into);
                Run sender = Run.weft("copy", large, empty, receiver.listeningAddress())) {
            sender.assertSucceeds();
            receiver.assertSucceeds();
        }
        assertThat(into.toFile().list()).containsExactlyInAnyOrder("a large one", "empty");
        assertThat(into.resolve("a large one")).hasBinaryContent(bytes);
    }

    @Test
    void aWriteThatFailsIsExplainedOnBothSidesAndLeavesNothing() throws Exception {
        Path huge = outside.resolve("huge");
        try (var file = new RandomAccessFile(huge.toFile(), "rw")) {
            file.setLength(1L << 30);
        }
        // The limit holds for shared memory too, so it must leave room for that.
        try (Run receiver = Run.after(
                        "ulimit -f 65536; export LC_ALL=C", "copy", "--listen", Run.ANY_PORT, "--into", into);
                Run sender = Run.weft("copy", huge, receiver.listeningAddress())) {
            sender.assertFails(1, "huge", "File too large");
            receiver.assertFails(1, "huge", "File too large");
        }
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void aReceiverKilledInMidFileLeavesNothing() throws Exception {
        Assumptions.assumeTrue(System.getProperty("os.name").equals("Linux"), "needs O_TMPFILE");
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into)) {
            Connection sender = Weft.connect(receiver.listeningAddress(), Duration.ofSeconds(10));
            var out = new DataOutputStream(sender.output());
            out.writeBytes("weft copy 1\n");
            out.writeLong(1);
            out.writeLong("name".length());
            out.writeBytes("name");
            out.writeLong(1L << 30);
            out.write(new byte[16 << 20]); // More than any buffer on the way, so some of it is in the file.
            receiver.kill();
            receiver.process.waitFor();
            sender.abort();
        }
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void aPeerThatSendsNonsenseGetsOneLine() throws Exception {
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into)) {
            Connection stranger = Weft.connect(receiver.listeningAddress(), Duration.ofSeconds(10));
            stranger.output().write("GET / HTTP/1.1\r\n".getBytes(UTF_8));
            receiver.assertFails(1, "is not running weft copy");
            stranger.abort();
        }
    }
}
