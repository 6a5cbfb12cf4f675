package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.AllowedUsers;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.service.Service;

/** Root connects to the listeners of a process of another user. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AllowedUsersTest {
    private static final String SETPRIV = "/usr/bin/setpriv";
    private static final String OTHER = "42001";
    private static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);

    @TempDir
    static Path directory;

    private static Service daemon;
    private static OtherUser other;

    /** Takes a line with an address or {@code daemon}, and settings. Listens, and prints where. */
    static final class OtherUser implements AutoCloseable {
        private final Process process;
        private final BufferedReader output;
        private final Path errors = Files.createTempFile(directory, "errors", "");

        OtherUser(String... options) throws IOException {
            // It keeps the right to read, since the class path may lie in root's home.
            List<String> command = new ArrayList<>(
                    List.of(SETPRIV, "--reuid=" + OTHER, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"));
            command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
            command.addAll(List.of(options));
            command.addAll(List.of("-XX:-UsePerfData", "-XX:TieredStopAtLevel=1"));
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), OtherUser.class.getName()));
            ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
            builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
            process = builder.start();
            output = process.inputReader();
        }

        public static void main(String[] args) throws IOException {
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                String[] words = line.split(" ", 2);
                if (words[0].equals("daemon")) {
                    startDaemon(words[1]);
                    IO.println("started");
                    continue;
                }
                Address address = Address.parse(words[0]);
                Fabric fabric = open(address, words[1]);
                Listener listener = fabric.connections().listen(address, STREAM);
                CompletionQueue queue = fabric.createQueue(16);
                Thread.ofPlatform().daemon().start(() -> acceptOne(listener, queue));
                IO.println(listener.address().port());
            }
        }

        private static void acceptOne(Listener listener, CompletionQueue queue) {
            try {
                listener.await(Duration.ofMinutes(10)).accept(queue).awaitConnected();
            } catch (FabricException _) {
                // The connector reports what matters.
            }
        }

        String ask(String what, String settings) throws IOException {
            process.outputWriter().append(what + " " + settings + "\n").flush();
            String answer = output.readLine();
            assertThat(answer).as(Files.readString(errors)).isNotNull();
            return answer;
        }

        Address listen(String place, String settings) throws IOException {
            return Address.parse(place + ":" + ask(place + ":0", settings));
        }

        @Override
        public void close() {
            process.destroyForcibly().onExit().join();
        }
    }

    @BeforeAll
    static void start() throws IOException {
        assumeTrue(
                AllowedUsers.SAME.allows(0) && Files.isExecutable(Path.of(SETPRIV)),
                "becoming another user needs root and setpriv");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        daemon = startDaemon(socket("roots"));
        other = new OtherUser("--enable-native-access=ALL-UNNAMED");
    }

    @AfterAll
    static void stop() {
        if (other != null) {
            other.close();
        }
        if (daemon != null) {
            daemon.close();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rsocket://127.0.0.1",
                "rsocket+tcp://127.0.0.1",
                "o2ib://127.0.0.1",
                "o2ib+tcp://127.0.0.1",
                "scm://127.0.0.1",
                "scm+tcp://127.0.0.1",
                "scm+tcp://127.0.0.2"
            })
    void eachSideMustAllowTheOther(String place) throws IOException {
        checkBothSides(other, place, "backlog=8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpxy://127.0.0.1", "mpxy+tcp://127.0.0.1"})
    void clientsOfOneDaemonMustAllowEachOther(String place) throws IOException {
        checkBothSides(other, place, socket("roots"));
    }

    @Test
    void controlSocketsInADirectoryAreCheckedToo() throws IOException {
        checkBothSides(other, "scm+shm://127.0.0.1", "shm.directory=" + directory);
    }

    @Test
    void tcpChecksWithoutNativeAccess() throws IOException {
        try (OtherUser plain = new OtherUser()) {
            checkBothSides(plain, "rsocket+tcp://127.0.0.1", "backlog=8");
            checkBothSides(plain, "scm+tcp://127.0.0.1", "backlog=8");
            assertThat(plain.errors).isEmptyFile();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsocket+shm://127.0.0.1", "scm+shm://127.0.0.1", "scm+tcp://127.0.0.1"})
    void theSettingOfShmStandsForTheGeneralOne(String place) throws IOException {
        connect(other.listen(place, "shm.users=0"), "shm.users=" + OTHER);
    }

    @Test
    void aRefusalIsNotFollowedByAnotherDevice() throws IOException {
        Address taken = other.listen("rsocket+shm://127.0.0.1", "users=any");
        Address own = taken.withDevice("tcp");
        try (Fabric fabric = open(own, "users=same");
                Listener listener = fabric.connections().listen(own, STREAM)) {
            assertRefused(Address.parse("rsocket://127.0.0.1:" + taken.port()), "users=same", "belongs to user");
            assertThat(listener.poll()).isNull();
        }
    }

    @Test
    void aDaemonOfAnotherUserMustBeAllowedByItsClientsAndByOtherDaemons() throws IOException {
        String theirs = socket("theirs");
        other.ask("daemon", theirs);
        Address address = other.listen("mpxy://127.0.0.1", theirs + " users=any");
        assertRefused(address, theirs, "the daemon belongs to user " + OTHER);
        assertRefused(address, socket("roots") + " users=any", "the peer's daemon belongs to user " + OTHER);
        connect(address, theirs + " users=" + OTHER);
    }

    private static void checkBothSides(OtherUser user, String place, String settings) throws IOException {
        Address trusting = user.listen(place, settings + " users=0");
        assertRefused(trusting, settings, "the peer belongs to user " + OTHER, "WEFT_USERS=" + OTHER);
        String allowing = settings + " users=" + OTHER;
        assertRefused(user.listen(place, settings), allowing, "the peer does not allow user 0", "WEFT_USERS");
        connect(trusting, allowing);
    }

    private static void assertRefused(Address address, String settings, String... words) {
        assertThatThrownBy(() -> connect(address, settings))
                .hasMessageContainingAll(words)
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.ACCESS_DENIED));
    }

    private static void connect(Address address, String settings) throws FabricException {
        try (Fabric fabric = open(address, settings)) {
            Endpoint endpoint = fabric.connections().connect(address, fabric.createQueue(16), STREAM);
            endpoint.awaitConnected();
            endpoint.abort();
        }
    }

    private static Fabric open(Address address, String settings) throws FabricException {
        FabricBuilder builder = Fabric.builder().address(address);
        parse(settings).forEach(builder::set);
        return builder.open();
    }

    private static Service startDaemon(String settings) throws IOException {
        return Service.start(DeviceProvider.installed(), Settings.of(parse(settings)), Config.DEFAULTS, _ -> {});
    }

    private static String socket(String name) {
        return "mpxy.socket=" + directory.resolve(name);
    }

    private static Map<String, String> parse(String settings) {
        Map<String, String> parsed = new HashMap<>();
        for (String setting : settings.split(" ", -1)) {
            String[] parts = setting.split("=", 2);
            parsed.put(parts[0], parts[1]);
        }
        return parsed;
    }
}
