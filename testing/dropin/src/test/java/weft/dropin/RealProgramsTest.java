package weft.dropin;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.dropin.programs.GrpcEcho;
import weft.dropin.programs.H2Rows;
import weft.dropin.programs.JdkHttp;
import weft.dropin.programs.JettyEcho;
import weft.dropin.programs.KafkaRecords;
import weft.dropin.programs.NettyEcho;

/** Unchanged programs in two processes. What {@code --verbose} counts shows that their bytes went over Weft. */
@Timeout(180)
class RealProgramsTest {
    private static final List<String> ON_WEFT = Jvm.weft("run", "--require", "--verbose", "--");
    private static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    private static final Pattern TRAFFIC = Pattern.compile("on shm: sent (\\d+) bytes, received (\\d+)");
    private static final long LEAST_PAYLOAD = 1_900_000;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            classes = {JdkHttp.class, NettyEcho.class, GrpcEcho.class, JettyEcho.class, H2Rows.class, KafkaRecords.class
            })
    void runsOverWeft(Class<?> program) throws Exception {
        runPair(program, QUICK_START);
    }

    @Test
    void tlsRunsOverWeft() throws Exception {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        run((keytool
                        + " -genkeypair -keyalg EC -dname CN=test -ext SAN=ip:127.0.0.1 -keystore keys -storepass throwaway")
                .split(" "));
        List<String> options = new ArrayList<>(QUICK_START);
        for (String store : List.of("keyStore", "trustStore")) {
            options.addAll(
                    List.of("-Djavax.net.ssl." + store + "=keys", "-Djavax.net.ssl." + store + "Password=throwaway"));
        }
        runPair(JdkHttp.class, options);
    }

    @Test
    void curlReachesAServerThatAScriptStarted() throws Exception {
        List<String> script = Jvm.weft("run", "--verbose", "--", "sh", "-c", "exec \"$@\"", "start.sh");
        try (Jvm server = new Jvm(folder, script, QUICK_START, JdkHttp.class)) {
            assertThat(run("curl", "-sS", "--noproxy", "*", "-d", "hello", "http://127.0.0.1:" + server.port()))
                    .isEqualTo("hello");
            assertThat(server.errors()).contains("on shm and kernel", "on kernel: the client has not moved it to Weft");
        }
    }

    @Test
    void statTellsWhichWayConnectionsWentAndWhy() throws Exception {
        try (Jvm server = new Jvm(folder, ON_WEFT, QUICK_START, NettyEcho.class);
                Socket plain = new Socket("127.0.0.1", Integer.parseInt(server.port()))) {
            String[] stat = Jvm.weft("stat", "--json", "" + server.pid()).toArray(String[]::new);
            String listing;
            do {
                listing = run(stat);
            } while (!listing.contains("\"sockets\""));
            assertThat(listing).contains("kernel", "the client has not moved it to Weft", "" + plain.getLocalPort());
        }
    }

    @Test
    void theProgramKeepsItsArgumentsAndExitStatus() throws Exception {
        List<String> command = Jvm.weft("run", "sh", "-c", "printf '[%s]' \"$@\"; exit 7", "sh", "--help", "", "a b");
        Process process = new ProcessBuilder(command).start();
        assertThat(process.getInputStream()).hasContent("[--help][][a b]");
        assertThat(process.waitFor()).isEqualTo(7);
    }

    @Test
    void theProgramGetsNoDescriptorOfTheLauncher() throws Exception {
        assertThat(run(Jvm.weft("run", "ls", "/proc/self/fd").toArray(String[]::new)))
                .isEqualTo(run("ls", "/proc/self/fd"));
    }

    private void runPair(Class<?> program, List<String> options) throws Exception {
        try (Jvm server = new Jvm(folder, ON_WEFT, options, program);
                Jvm client = new Jvm(folder, ON_WEFT, options, program, server.port())) {
            assertThat(client.finish()).contains("ok");
            server.finish();
            for (Jvm side : List.of(server, client)) {
                assertThat(side.errors()).doesNotContainPattern("(connected|accepted) .* on kernel");
                assertThat(total(side, 1)).as("bytes sent on shm").isGreaterThan(LEAST_PAYLOAD);
                assertThat(total(side, 2)).as("bytes received on shm").isGreaterThan(LEAST_PAYLOAD);
            }
        }
    }

    private static long total(Jvm side, int group) throws IOException {
        return TRAFFIC.matcher(side.errors())
                .results()
                .mapToLong(line -> Long.parseLong(line.group(group)))
                .sum();
    }

    private String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
