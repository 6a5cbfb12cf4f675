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
import weft.cli.copy.Entry.Kind;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.cli.peer.LinkedPair;
import weft.linux.OpenFile;

/** The test plays a sender that does not keep to the rules. */
class FileReceiverTest {
    private static final long CRC_OF_ABC = 0x364b3fb7;

    @TempDir
    Path parent;

    private Path into;
    private LinkedPair pair;
    private Future<?> receiving;
    private Dialogue sender;
    private CopyOutput out;
    private int offered = 1;

    @BeforeEach
    void connect() throws IOException {
        into = Files.createDirectory(parent.resolve("into"));
        pair = LinkedPair.over("rsocket");
        var task = new FutureTask<>(() -> {
            try (OpenFile root =
                    OpenFile.WORKING_DIRECTORY.openDirectory(into.toString().getBytes(UTF_8))) {
                new FileReceiver(root, false).receiveAll(pair.accepted());
            }
            return null;
        });
        Thread.ofPlatform().start(task);
        receiving = task;
        sender = CopyProtocol.open(pair.connected());
        sender.receiveText();
        out = new CopyOutput(pair.connected());
        out.write(1, 3);
    }

    @AfterEach
    void close() {
        pair.close();
    }

    @Test
    void takesAFileWhoseChecksumAgreesButNotItsSetUserBit() throws Exception {
        out.write(1, Kind.FILE.ordinal(), 06755, 0, 0, 3);
        out.write(new RawPath("file"));
        out.write(RawPath.EMPTY);
        sendAbc();
        sender.send(CRC_OF_ABC, 0);
        sender.expectAgreement();
        assertThat(into.resolve("file")).hasContent("abc");
        assertThat(Files.getAttribute(into.resolve("file"), "unix:mode")).isEqualTo(0100755);
    }

    @Test
    void dropsAFileWhoseChecksumDiffers() throws Exception {
        offer(file("file", 3));
        sendAbc();
        sender.send(CRC_OF_ABC ^ 1);
        assertRefused("checksum");
    }

    @Test
    void dropsAFileCutShortAndKeepsThoseBeforeIt() throws Exception {
        offer(file("whole", 3), file("cut", 4));
        sendAbc();
        sender.send(CRC_OF_ABC);
        out.write("abc".getBytes(UTF_8));
        out.flush();
        pair.connected().shutdownOutput();
        assertRefused("too early", "whole");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../escaped", "ABSOLUTE", "a/../../escaped", "a//b", "a/", "./a", "..", ".", "", "a\0b"})
    void refusesAnythingButAPlainPath(String path) throws Exception {
        offer(file(path.replace("ABSOLUTE", parent.resolve("escaped").toString()), 0));
        assertRefused("not a plain relative path");
    }

    @ParameterizedTest
    @ValueSource(strings = {"FILE", "LINK", "DIRECTORY", "DIRECTORY_END"})
    void followsNoLinkThatItWasSent(Kind kind) throws Exception {
        var up = new RawPath("..");
        offer(
                new Entry(Kind.LINK, new RawPath("up"), 0777, 0, 0, 0, up),
                new Entry(kind, new RawPath(kind == Kind.DIRECTORY_END ? "up" : "up/escaped"), 0777, 0, 0, 0, up));
        assertRefused("not a directory", "up");
    }

    @Test
    void refusesANegativeSize() throws Exception {
        offer(file("file", -1));
        assertRefused("nonsense");
    }

    @Test
    void refusesAnEndlessBatch() throws Exception {
        out.write(CopyProtocol.LARGEST_BATCH + 1);
        out.flush();
        assertRefused("nonsense");
    }

    private static Entry file(String path, long size) {
        return new Entry(Kind.FILE, new RawPath(path), 0644, 0, 0, size, RawPath.EMPTY);
    }

    private void offer(Entry... entries) throws IOException {
        offered = entries.length;
        out.write(entries.length);
        for (Entry entry : entries) {
            entry.write(out);
        }
        out.flush();
    }

    private void sendAbc() throws IOException {
        out.flush();
        sender.expectAgreement();
        byte[] requests = new byte[offered];
        pair.connected().readFully(MemorySegment.ofArray(requests), offered, CommandLink.FOR_EVER);
        assertThat(requests).containsOnly(CopyProtocol.CONTENTS);
        out.write("abc".getBytes(UTF_8));
        out.flush();
    }

    private void assertRefused(String reason, String... kept) {
        assertThatIOException().isThrownBy(sender::expectAgreement).withMessageContaining(reason);
        assertThat(receiving).failsWithin(Duration.ofSeconds(30));
        assertThat(into.toFile().list()).containsExactly(kept);
        assertThat(parent.toFile().list()).containsExactly("into");
    }
}
