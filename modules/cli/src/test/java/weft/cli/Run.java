package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The command, in a process of its own. */
final class Run implements AutoCloseable {
    static final String ANY_PORT = "rsocket://127.0.0.1:0";

    private static final int LIMIT_SECONDS = 40;

    final Process process;

    private Run(Process process) {
        this.process = process;
        // A read from a pipe cannot be interrupted, so the test's own time-out would not end it.
        CompletableFuture.delayedExecutor(LIMIT_SECONDS, SECONDS).execute(this::close);
    }

    static Run weft(Object... arguments) throws IOException {
        return after(":", arguments);
    }

    /** Runs a line of shell first, to set a limit, a variable or a redirection. */
    static Run after(String shell, Object... arguments) throws IOException {
        var command = new ArrayList<>(List.of("sh", "-c", shell + "; exec \"$@\"", "sh"));
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "--class-path=" + System.getProperty("java.class.path"),
                WeftCommand.class.getName()));
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        var builder = new ProcessBuilder(command);
        // The JVM announces these on standard error.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        return new Run(builder.start());
    }

    String listeningAddress() throws IOException {
        String line = process.errorReader(UTF_8).readLine();
        assertThat(line).startsWith("listening on ");
        return line.substring("listening on ".length());
    }

    String output() throws IOException {
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }

    void assertSucceeds() throws InterruptedException {
        assertThat(process.errorReader(UTF_8).lines()).isEmpty();
        assertThat(process.waitFor()).isZero();
    }

    /** Checks for the status, and for one line of explanation that holds each phrase. */
    void assertFails(int status, String... phrases) throws InterruptedException {
        assertThat(process.errorReader(UTF_8).lines().toList())
                .singleElement()
                .asString()
                .startsWith("weft")
                .contains(phrases);
        assertThat(process.waitFor()).isEqualTo(status);
    }

    /** As {@code kill -9}. */
    void kill() {
        process.toHandle().destroyForcibly();
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        kill();
    }
}
