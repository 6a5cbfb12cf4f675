package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Connection;
import weft.fabric.Weft;

/** The commands under TLS, with certificates that openssl makes. */
class TlsFlagsTest {
    private static final String SERVER = "--cert server.pem --key server.key --ca ca.pem ";
    private static final String CLIENT = "--cert client.pem --key client.key --ca ca.pem ";

    @TempDir
    static Path files;

    @BeforeAll
    static void makeCertificates() throws Exception {
        Process script = new ProcessBuilder("../../testing/certificates.sh", files.toString())
                .redirectErrorStream(true)
                .start();
        String said = new String(script.getInputStream().readAllBytes(), UTF_8);
        assertThat(script.waitFor()).as(said).isZero();
    }

    @Test
    void aListenerOutlastsStalledPlainAndUnknownClients() throws Exception {
        Files.createDirectory(files.resolve("into"));
        try (Run receiver = weft("copy --into into " + SERVER + "--listen " + Run.ANY_PORT)) {
            String address = receiver.listeningAddress();
            Connection stalled = Weft.connect(address, Duration.ofSeconds(10));
            try (Run plain = weft("copy names.cnf " + address);
                    Run unknown = weft("copy --ca ca.pem names.cnf " + address)) {
                plain.assertFails(1, "if the peer uses TLS");
                unknown.assertFails(1, "demands a client certificate");
            }
            try (Run sender = weft("copy " + CLIENT + "ca.pem " + address)) {
                sender.assertSucceeds();
            }
            assertThat(receiver.process.errorReader(UTF_8).lines())
                    .anyMatch(line -> line.matches("still listening: .*speaks clear text.*"))
                    .allMatch(line -> line.startsWith("still listening: "));
            assertThat(receiver.process.waitFor()).isZero();
            stalled.abort();
        }
        assertThat(files.resolve("into").toFile().list()).containsExactly("ca.pem");
    }

    @Test
    void catCarriesBothDirections() throws Exception {
        try (Run listener = weft("cat " + SERVER + "--listen " + Run.ANY_PORT);
                Run client = weft("cat --server-name server.test " + CLIENT + listener.listeningAddress())) {
            client.process.outputWriter(UTF_8).append("forth").close();
            assertThat(listener.output()).isEqualTo("forth");
            listener.process.outputWriter(UTF_8).append("back").close();
            assertThat(client.output()).isEqualTo("back");
            client.assertSucceeds();
            listener.assertSucceeds();
        }
    }

    @Test
    void perfMeasuresStreamsThroughTheDaemonToo() throws Exception {
        try (Run perf = weft("perf bandwidth connect --provider mpxy --verify --connections 2 --idle 1 --json " + SERVER
                + "--time 20ms --warm-up 20ms")) {
            assertThat(perf.output().lines()).hasSize(2).allMatch(line -> line.contains("\"stream\""));
            perf.assertSucceeds();
        }
    }

    @Test
    void whatWouldNotBeProtectedIsRefused() throws Exception {
        try (Run remote = weft("perf " + SERVER + "--provider scm --op write");
                Run anonymous = weft("cat --ca ca.pem --listen " + Run.ANY_PORT);
                Run mismatched = weft("cat --cert server.pem --key client.key --listen " + Run.ANY_PORT)) {
            remote.assertFails(2, "only streams");
            anonymous.assertFails(2, "--cert");
            mismatched.assertFails(2, "client.key", "not the key");
        }
    }

    private static Run weft(String line) throws IOException {
        return Run.after("cd " + files, (Object[]) line.split(" "));
    }
}
