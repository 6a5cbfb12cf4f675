package weft.bench.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A process that a measurement started. It is killed on close, or 15 minutes after its last command. */
public final class BenchProcess implements AutoCloseable {
    private static final long LIMIT_NANOS = MINUTES.toNanos(15);

    private final Process process;
    private final String name;
    private volatile long lastOrder = System.nanoTime();

    private BenchProcess(Process process, String name) {
        this.process = process;
        this.name = name;
        watch();
    }

    private void watch() {
        long left = lastOrder + LIMIT_NANOS - System.nanoTime();
        if (left > 0) {
            CompletableFuture.delayedExecutor(left, NANOSECONDS).execute(this::watch);
        } else {
            close();
        }
    }

    public static BenchProcess start(List<String> command) throws IOException {
        return start(command, Map.of());
    }

    public static BenchProcess start(List<String> command, Map<String, String> environment) throws IOException {
        var builder = new ProcessBuilder(command);
        builder.environment().putAll(environment);
        return new BenchProcess(
                builder.start(), Path.of(command.getFirst()).getFileName().toString());
    }

    /** The command that runs one of this module's main classes in a JVM of its own. */
    public static List<String> java(Class<?> main, Object... arguments) {
        return with(with(jvm(), main.getName()), arguments);
    }

    public static List<String> jvm() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                // Aeron needs the first, and its own benchmarks run with the second.
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "-Dagrona.disable.bounds.checks=true",
                "--class-path=" + System.getProperty("java.class.path"));
    }

    public static List<String> with(List<String> command, Object... arguments) {
        var whole = new ArrayList<>(command);
        Stream.of(arguments).map(String::valueOf).forEach(whole::add);
        return whole;
    }

    /** Confines a command, and whatever it starts, to one of the cores that we may use. */
    public static List<String> onOneCore(List<String> command) throws IOException {
        String core = status(ProcessHandle.current().pid(), "Cpus_allowed_list").replaceAll("\\D.*", "");
        return with(List.of("taskset", "--cpu-list", core), command.toArray());
    }

    /** A field of the kernel's status page for a process. */
    public static String status(long pid, String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1).strip())
                .findFirst()
                .orElseThrow(() -> new IOException("process " + pid + " has no " + field));
    }

    public Process process() {
        return process;
    }

    public Duration cpuTime() throws IOException {
        return process.info().totalCpuDuration().orElseThrow(() -> new IOException(name + " has ended"));
    }

    public String readLine() throws IOException {
        return next(process.inputReader(UTF_8));
    }

    public void tell(Object line) throws IOException {
        lastOrder = System.nanoTime();
        try {
            process.outputWriter(UTF_8).append(line.toString()).append('\n').flush();
        } catch (IOException e) {
            awaitSuccess(); // The process's own error says more than a broken pipe.
            throw e;
        }
    }

    public String readErrorLine() throws IOException {
        return next(process.errorReader(UTF_8));
    }

    private String next(BufferedReader reader) throws IOException {
        String line = reader.readLine();
        if (line == null) {
            awaitSuccess();
            throw new IOException(name + " ended without a word");
        }
        return line;
    }

    /** Waits for success, and returns the rest of the output. */
    public List<String> output() throws IOException {
        List<String> lines = process.inputReader(UTF_8).lines().toList();
        awaitSuccess();
        return lines;
    }

    public void awaitSuccess() throws IOException {
        String errors = process.errorReader(UTF_8).lines().collect(Collectors.joining("; "));
        int status = process.onExit().join().exitValue();
        if (status != 0) {
            throw new IOException(name + " exited with " + status + ": " + errors);
        }
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}
