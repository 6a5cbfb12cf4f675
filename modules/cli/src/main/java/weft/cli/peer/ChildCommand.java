package weft.cli.peer;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.ExitCode;
import weft.tool.text.Text;

/** Another {@code weft} command that this one runs as its helper, with the same settings. */
public final class ChildCommand implements AutoCloseable {
    private static final String MAIN_CLASS = "weft.cli.WeftCommand";
    private static final int START_SECONDS = 60;
    private static final int EXIT_SECONDS = 5;

    private final Process process;
    private final CompletableFuture<String> listening = new CompletableFuture<>();

    private ChildCommand(Process process) {
        this.process = process;
        Thread.ofPlatform().daemon().name("weft-child-output").start(this::readDiagnostics);
    }

    public static ChildCommand start(String... arguments) throws IOException {
        return new ChildCommand(new ProcessBuilder(commandLine(List.of(), List.of(arguments)))
                .redirectOutput(Redirect.DISCARD)
                .start());
    }

    /** The command line that runs {@code weft} with this process's settings, which {@code javaOptions} override. */
    public static List<String> commandLine(List<String> javaOptions, List<String> arguments) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.startsWith("-XX:+Use")
                        || option.startsWith("-XX:-Use")
                        || option.startsWith("--enable-native-access")
                        || option.startsWith("--module-path"))
                .forEach(command::add);
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("weft."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(javaOptions);
        Module module = ChildCommand.class.getModule();
        command.addAll(
                module.isNamed()
                        ? List.of("--module", module.getName() + "/" + MAIN_CLASS)
                        : List.of("--class-path", System.getProperty("java.class.path"), MAIN_CLASS));
        command.addAll(arguments);
        return command;
    }

    /** Makes a child exit when its standard input ends, which happens however its parent dies. */
    public static void exitWithParent() {
        Thread.ofPlatform().daemon().name("weft-parent-watch").start(() -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
                // A failed read also means that the parent has gone.
            }
            System.exit(ExitCode.SOFTWARE);
        });
    }

    /** Waits for the child to print {@code listening on}, and returns the rest of that line. */
    public String awaitListening() throws IOException {
        try {
            return listening.get(START_SECONDS, SECONDS);
        } catch (ExecutionException e) {
            throw new IOException(
                    "the second process did not start: " + Text.reason(Objects.requireNonNull(e.getCause())), e);
        } catch (TimeoutException e) {
            throw new IOException("the second process did not start within " + START_SECONDS + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while starting the second process");
        }
    }

    private void readDiagnostics() {
        String last = "it said nothing";
        try (BufferedReader lines = process.errorReader()) {
            for (String line; (line = lines.readLine()) != null; last = line) {
                if (line.startsWith(Text.LISTENING_ON)) {
                    listening.complete(line.substring(Text.LISTENING_ON.length()));
                } else if (listening.isDone() && !line.startsWith("weft ")) {
                    System.err.println(line); // The child has crashed. Its ordinary failures arrive over the fabric.
                }
            }
        } catch (IOException e) {
            last = Text.reason(e);
        }
        listening.completeExceptionally(new IOException(last));
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close(); // A JVM exits slowly while one of its threads is reading input.
        process.toHandle().destroy();
        try {
            if (!process.waitFor(EXIT_SECONDS, SECONDS)) {
                process.destroyForcibly();
            }
        } catch (InterruptedException e) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
        }
    }
}
