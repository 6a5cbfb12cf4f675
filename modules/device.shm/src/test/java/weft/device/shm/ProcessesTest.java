package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import weft.device.Status;
import weft.linux.Linux;

/** The peer is a process of its own. */
@EnabledOnOs(OS.LINUX)
@Timeout(120)
class ProcessesTest {
    private Process process;
    private BufferedReader output;

    @AfterEach
    void stop() throws InterruptedException {
        if (process != null) {
            process.destroyForcibly().waitFor();
        }
    }

    @Test
    void aKilledPeerIsReportedAfterAllThatItSentAndItsNamesAreFree(@TempDir Path directory) throws Exception {
        int port = start(List.of(), "-Dweft.shm.directory=" + directory);
        try (Node node = new Node(Map.of("shm.directory", directory.toString()))) {
            End end = node.request(port);
            assertEquals("established", Node.next(end.events));
            for (int i = 1; i <= 20; i++) {
                int earlier = i - 1;
                node.sleepUntil(() -> end.received == earlier, true);
                end.receive(End.filled(8, 0));
                end.send(End.filled(8, i));
                assertEquals(Integer.toString(i), output.readLine());
                assertEquals(i, end.at(OtherProcess.WRITTEN - 1));
            }
            end.receive(End.filled(8, 0));
            stop();
            assertEquals("disconnected", Node.next(end.events));
            node.sleepUntil(() -> !end.failures.isEmpty(), true);
            assertEquals(20, end.received);
            assertEquals(Status.PEER_GONE, end.pairError);
            node.listen("127.0.0.1", port);
        }
        try (Stream<Path> left = Files.list(directory)) {
            assertEquals(List.of(), left.toList());
        }
    }

    @Test
    void anotherUserIsRefusedByEitherSide() throws Exception {
        assumeTrue(
                Linux.userId() == 0 && Files.isExecutable(Path.of("/usr/bin/setpriv")),
                "becoming another user needs root and setpriv");
        // It keeps the right to read, since the class path may lie in root's home.
        List<String> stranger = List.of(
                "/usr/bin/setpriv", "--reuid=12345", "--inh-caps=+dac_override", "--ambient-caps=+dac_override");
        int port = start(stranger, "-Dweft.shm.users=same");
        try (Node wary = new Node();
                Node trusting = new Node(Map.of("shm.users", "12345"))) {
            assertTrue(Node.next(wary.request(port).events).matches("DENIED.*peer belongs to user 12345.*"));
            assertTrue(Node.next(trusting.request(port).events).matches("DENIED.*peer does not allow user 0.*"));
        }
    }

    private int start(List<String> prefix, String option) throws IOException {
        List<String> command = new ArrayList<>(prefix);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData", option));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), OtherProcess.class.getName()));
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        output = process.inputReader();
        return Integer.parseInt(output.readLine());
    }
}
