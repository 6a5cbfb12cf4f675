package weft.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataOutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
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
    void copiesATreeWithItsNamesModesTimesAndLinksInTheCLocale() throws Exception {
        shell("""
                top=$(printf 'caf\\303\\251'); other=$(printf 'caf\\303\\250')
                mkdir -p "$top/a b/empty" "$top/locked" "$top/many" "$other"
                cd "$top"
                echo 1 > "$(printf 'a b/\\346\\227\\245\\346\\234\\254')"
                echo 2 > "$(printf 'no\\377text\\nline')"
                echo 3 > locked/file; echo 4 > run; : > ..empty
                for i in $(seq 1100); do echo $i > many/$i; done
                ln -s 'a b//' directory-link; ln -s nowhere dangling
                chmod 750 run; chmod 400 locked/file; chmod 555 locked; chmod 1777 'a b/empty'
                touch -h -d '2001-02-03 04:05:06.789' run dangling locked; touch -d 1969-07-20 ..empty
                """);
        String names = "export LC_ALL=C; cd " + outside + "; set -- \"$@\" *";
        for (String summary : List.of("sent 1105 files", "sent 0 files, 0 B, over shm; skipped 1105 identical")) {
            try (Run receiver =
                            Run.after("export LC_ALL=C; ulimit -n 200", "copy", "-l", Run.ANY_PORT, "--into", into);
                    Run sender = Run.after(names + " " + receiver.listeningAddress(), "copy")) {
                assertThat(sender.output()).startsWith(summary);
                sender.assertSucceeds();
                receiver.assertSucceeds();
            }
            assertThat(describe(into)).isEqualTo(describe(outside));
        }
    }

    @Test
    void aDifferentFileNeedsOverwriteEvenWithTheSameSizeAndTime() throws Exception {
        shell("mkdir kept tree tree/was-link; echo new > tree/file; echo x > tree/was-link/x; ln -s new tree/link");
        shell("cd " + into + "; mkdir tree; echo old > tree/file; touch -r " + outside + "/tree/file tree/file");
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into);
                Run sender = Run.weft("copy", outside.resolve("tree"), receiver.listeningAddress())) {
            sender.assertFails(1, "tree/file", "--overwrite");
            receiver.assertFails(1, "tree/file", "--overwrite");
        }
        assertThat(into.resolve("tree/file")).hasContent("old");

        shell("cd " + into + "/tree; rm -rf was-link; ln -s " + outside + "/kept was-link; ln -sf old link");
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into, "--overwrite");
                Run sender = Run.weft("copy", outside.resolve("tree"), receiver.listeningAddress())) {
            sender.assertSucceeds();
            receiver.assertSucceeds();
        }
        assertThat(describe(into.resolve("tree"))).isEqualTo(describe(outside.resolve("tree")));
        assertThat(outside.resolve("kept")).isEmptyDirectory();
    }

    @Test
    void whatTheReceiverMayNotReadDoesNotStopASecondRun() throws Exception {
        shell("mkdir closed; echo new > closed/file; echo new > secret");
        shell("cd " + into + "; mkdir closed; echo old > secret; chmod 0 closed secret");
        String unprivileged =
                "[ $(id -u) != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search \"$@\"";
        try (Run receiver = Run.after(unprivileged, "copy", "-l", Run.ANY_PORT, "--into", into, "--overwrite");
                Run sender = Run.weft("copy", outside + "/.", receiver.listeningAddress())) {
            sender.assertSucceeds();
            receiver.assertSucceeds();
        }
        assertThat(describe(into)).isEqualTo(describe(outside));
    }

    @Test
    void anIdenticalFileWithAnotherNameIsSkippedAndUnchanged() throws Exception {
        shell("echo same > file; cd " + into + "; echo same > file; touch -d 2001-02-03 file; ln file snapshot");
        String before = describe(into);
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into);
                Run sender = Run.weft("copy", outside.resolve("file"), receiver.listeningAddress())) {
            sender.assertSucceeds();
            assertThat(sender.output()).contains("skipped 1 identical");
            assertThat(receiver.process.errorReader(UTF_8).lines())
                    .containsExactly("warning: some modes or times could not be set, first for 'file'");
        }
        assertThat(describe(into)).isEqualTo(before);
    }

    @Test
    void twoFilesForOneNameAreRefusedBeforeConnecting() throws Exception {
        shell("mkdir a b; echo 1 > a/file; echo 2 > b/file");
        try (Run sender = Run.after("cd " + outside, "copy", "a/.", "b/.", Run.ANY_PORT)) {
            sender.assertFails(2, "b/./file", "an earlier file has the same name");
        }
    }

    @Test
    void leavesOutPipesAndTheDirectoryThatItCopiesInto() throws Exception {
        shell("mkdir incoming; mkfifo pipe; echo x > file");
        try (Run receiver = Run.after("cd " + outside, "copy", "--listen", Run.ANY_PORT, "--into", "incoming");
                Run sender = Run.after("cd " + outside, "copy", ".", receiver.listeningAddress())) {
            assertThat(sender.process.errorReader(UTF_8).lines())
                    .containsExactlyInAnyOrder(
                            "skipped './incoming': the copy goes into it",
                            "skipped './pipe': it is not a file, directory or link");
            sender.assertSucceeds();
            receiver.assertSucceeds();
        }
        assertThat(outside.resolve("incoming").toFile().list()).containsExactly("file");
    }

    @Test
    void thePreviousVersionGetsOneLine() throws Exception {
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into)) {
            Connection old = Weft.connect(receiver.listeningAddress(), Duration.ofSeconds(10));
            old.output().write("weft copy 1\n".getBytes(UTF_8));
            assertThat(old.input().readNBytes(12)).asString(UTF_8).isEqualTo("weft copy 2\n");
            receiver.assertFails(1, "another version of weft copy");
            old.abort();
        }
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
            sender.assertFails(1, "huge", "file too large");
            receiver.assertFails(1, "huge", "file too large");
        }
        assertThat(into).isEmptyDirectory();
    }

    @Test
    void aReceiverKilledInMidFileLeavesNothing() throws Exception {
        Assumptions.assumeTrue(System.getProperty("os.name").equals("Linux"), "needs O_TMPFILE");
        try (Run receiver = Run.weft("copy", "--listen", Run.ANY_PORT, "--into", into)) {
            Connection sender = Weft.connect(receiver.listeningAddress(), Duration.ofSeconds(10));
            var out = new DataOutputStream(sender.output());
            out.writeBytes("weft copy 2\n");
            // The totals; a batch of one; a file, with its mode, time and size; the length of its name.
            for (long number : new long[] {1, 1L << 30, 1, 0, 0644, 0, 0, 1L << 30, "name".length()}) {
                out.writeLong(number);
            }
            out.writeBytes("name");
            out.writeLong(0);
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

    /** Java cannot spell every name, so the shell removes them. */
    @AfterEach
    void removeTrees() throws Exception {
        shell("chmod -R u+rwx . " + into + "; find . " + into + " -mindepth 1 -delete");
    }

    private String describe(Path tree) throws Exception {
        return shell("cd " + tree + "; { find . -mindepth 1 -printf '%p %y %m %T@ %l\\n';"
                + " find . -type f -exec cksum {} +; } | LC_ALL=C sort");
    }

    private String shell(String script) throws Exception {
        Process shell = new ProcessBuilder("sh", "-ec", script)
                .directory(outside.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(shell.getInputStream().readAllBytes(), ISO_8859_1);
        assertThat(shell.waitFor()).as(said).isZero();
        return said;
    }
}
