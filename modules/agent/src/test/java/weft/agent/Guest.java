package weft.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/** A program in a JVM of its own, under the agent. */
final class Guest implements AutoCloseable {
    private final Process process;
    private final Path errors;
    private final BufferedReader output;

    /** The real jar is made after the tests, so this one only names the class. Options start with a dash. */
    Guest(Path folder, Class<?> main, String... arguments) throws IOException {
        this(List.of(), folder, main, arguments);
    }

    Guest(List<String> launcher, Path folder, Class<?> main, String... arguments) throws IOException {
        Path jar = Files.createTempFile(folder, "agent", ".jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", Agent.class.getName());
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();

        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dweft.sockets.connect_timeout=30s", // On a busy machine a JVM can take seconds to answer.
                "-javaagent:" + jar,
                "-cp",
                System.getProperty("java.class.path")));
        Stream.of(arguments).filter(text -> text.startsWith("-")).forEach(command::add);
        command.addAll(0, launcher);
        command.add(main.getName());
        Stream.of(arguments).filter(text -> !text.startsWith("-")).forEach(command::add);
        errors = Files.createTempFile(folder, "errors", ".log");
        process = new ProcessBuilder(command).redirectError(errors.toFile()).start();
        output = process.inputReader();
    }

    int awaitExit() throws InterruptedException {
        assertThat(process.waitFor(40, TimeUnit.SECONDS))
                .as("the program has exited")
                .isTrue();
        return process.exitValue();
    }

    String readLine() throws IOException {
        return output.readLine();
    }

    /** Sends a byte to its standard input. */
    void tell() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    String errors() throws IOException {
        return Files.readString(errors);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
