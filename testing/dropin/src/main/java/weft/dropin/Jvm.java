package weft.dropin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weft.dropin.programs.Programs;

/** A program in a JVM of its own, with its output in files. */
final class Jvm implements AutoCloseable {
    private static final Path WEFT =
            Path.of(System.getProperty("weft.command", "../../weft")).toAbsolutePath();
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final Path output;
    private final Path errors;

    /** {@code launcher} comes before the JVM's command; {@code options} come after it. */
    Jvm(Path folder, List<String> launcher, List<String> options, Class<?> main, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(launcher);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of(
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        output = Files.createTempFile(folder, "output", ".log");
        errors = Files.createTempFile(folder, "errors", ".log");
        process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile())
                .start();
    }

    /** The launcher that puts a program on Weft. */
    static List<String> weft(String... arguments) {
        return Stream.concat(Stream.of(WEFT.toString()), Stream.of(arguments)).toList();
    }

    long pid() {
        return process.pid();
    }

    /** Waits for a server to announce its port. */
    String port() throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (process.isAlive() && Instant.now().isBefore(deadline)) {
            Matcher line = Pattern.compile("port (\\d+)\n").matcher(Files.readString(output));
            if (line.find()) {
                return line.group(1);
            }
            Thread.sleep(20);
        }
        throw new IOException("the server did not start:\n" + errors());
    }

    /** Waits until a timed client has asked for a turn so many times. */
    void awaitReady(int times) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (Collections.frequency(Files.readAllLines(output), Programs.READY) < times) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                throw new IOException("the client failed or hung:\n" + errors());
            }
            Thread.sleep(200);
        }
    }

    /** Has a timed client take a round, the first being 1, and waits for its end. */
    void takeRound(int round) throws IOException, InterruptedException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        awaitReady(round + 1);
    }

    /** Ends its input, waits for it to succeed, and returns its output. */
    List<String> finish() throws IOException, InterruptedException {
        process.getOutputStream().close();
        if (!process.waitFor(PATIENCE) || process.exitValue() != 0) {
            throw new IOException("the program failed or hung:\n" + errors());
        }
        return Files.readAllLines(output);
    }

    String errors() throws IOException {
        return Files.readString(errors);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
