package weft.cli.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.cli.peer.LinkedPair;

/** The test plays a sender that does not keep to the rules. */
class FileReceiverTest {
    private static final long CRC_OF_ABC = 0x364b3fb7;

    @TempDir
    Path parent;

    private Path into;
    private LinkedPair pair;
    private Future<?> receiving;
    private Dialogue sender;

    @BeforeEach
    void connect() throws IOException {
        into = Files.createDirectory(parent.resolve("into"));
        pair = LinkedPair.over("rsocket");
        var task = new FutureTask<>(() -> {
            new FileReceiver(pair.accepted(), into, false).receiveAll();
            return null;
        });
        Thread.ofPlatform().start(task);
        receiving = task;
        sender = CopyProtocol.open(pair.connected());
        sender.send(1);
    }

    @AfterEach
    void close() {
        pair.close();
    }

    @Test
    void takesAFileWhoseChecksumAgrees() throws Exception {
        sendAbc(3);
        sender.send(CRC_OF_ABC);
        sender.expectAgreement();
        assertThat(into.resolve("file")).hasContent("abc");
    }

    @Test
    void dropsAFileWhoseChecksumDiffers() throws Exception {
        sendAbc(3);
        sender.send(CRC_OF_ABC ^ 1);
        assertRefused("checksum");
    }

    @Test
    void dropsAFileCutShort() throws Exception {
        sendAbc(4);
        pair.connected().shutdownOutput();
        assertRefused("too early");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../escaped", "ABSOLUTE", "a/../../escaped", "a/b", "a/", "./a", "..", ".", "", "a\0b"})
    void refusesAnythingButAPlainName(String name) throws Exception {
        sender.send(name.replace("ABSOLUTE", parent.resolve("escaped").toString()));
        sender.send(0);
        assertRefused(name.contains("\0") ? "does not allow" : "not a plain file name");
    }

    @Test
    void refusesANegativeSize() throws Exception {
        sender.send("file");
        sender.send(-1);
        assertRefused("nonsense");
    }

    @Test
    void keepsAFileThatExists() throws Exception {
        Path existing = Files.writeString(into.resolve("file"), "precious");
        sender.send("file");
        sender.send(0);
        assertThatIOException().isThrownBy(sender::expectAgreement).withMessageContaining("--overwrite");
        assertThat(existing).hasContent("precious");
    }

    private void sendAbc(long announcedSize) throws IOException {
        sender.send("file");
        sender.send(announcedSize);
        sender.expectAgreement();
        pair.connected().write(MemorySegment.ofArray("abc".getBytes(UTF_8)), 0, 3, CommandLink.FOR_EVER);
    }

    private void assertRefused(String reason) {
        assertThatIOException().isThrownBy(sender::expectAgreement).withMessageContaining(reason);
        assertThat(receiving).failsWithin(Duration.ofSeconds(30));
        assertThat(into).isEmptyDirectory();
        assertThat(parent.toFile().list()).containsExactly("into");
    }
}
