package weft.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.soak.control.ConversationOutcome;
import weft.soak.control.ProcessControl;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerOrder;
import weft.soak.control.WorkerReport;
import weft.soak.control.WorkerRole;
import weft.tool.text.Text;

/**
 * Owns the worker processes, reads their reports, and keeps the clock that their time-outs run on.
 *
 * <p>The clock moves one tick whenever every running worker has answered, however long that took. So time in which
 * the machine does not schedule the workers never counts towards a hang.
 */
final class Supervisor implements AutoCloseable {
    private static final long TICK_MILLIS = 100;
    private static final int SILENCE_IN_PATIENCES = 5;
    private static final int LOG_LINES = 20;
    private static final Duration LONG_RUN = Duration.ofMinutes(10);

    private final Path directory = Files.createTempDirectory("weft-soak-");
    private final Map<WorkerRole, WorkerProcess> workers = new EnumMap<>(WorkerRole.class);
    private final Set<WorkerRole> stopped = EnumSet.noneOf(WorkerRole.class);
    private final BlockingQueue<WorkerProcess.Line> lines = new LinkedBlockingQueue<>();
    private final Map<WorkerRole, String> answers = new EnumMap<>(WorkerRole.class);
    private final Map<WorkerRole, Map<String, String>> ports = new EnumMap<>(WorkerRole.class);
    private final Deque<String> log = new ArrayDeque<>();
    private final Soak.Launcher launcher;
    private final Duration patience;
    private final boolean longRun;
    private final FailureChecker failures;
    private Duration cpuOfTheDead = Duration.ZERO;
    private boolean closed;

    Supervisor(Soak.Launcher launcher, Soak.Options options, FailureChecker failures) throws IOException {
        this.launcher = launcher;
        this.patience = options.patience();
        this.longRun = options.length().compareTo(LONG_RUN) >= 0;
        this.failures = failures;
    }

    /** Starts a worker. Only the main thread may call this, since a worker dies with the thread that started it. */
    synchronized void start(WorkerRole role) throws IOException {
        if (closed) {
            throw new IOException("interrupted");
        }
        ports.put(role, new HashMap<>());
        workers.put(role, new WorkerProcess(launcher, role, directory, longRun && !role.isMortal(), lines));
    }

    synchronized void kill(WorkerRole role) {
        WorkerProcess child = Objects.requireNonNull(workers.remove(role));
        child.kill();
        cpuOfTheDead = cpuOfTheDead.plus(child.cpu());
    }

    void stop(WorkerRole role) throws IOException, InterruptedException {
        ProcessControl control = get(role).control();
        control.stop();
        stopped.add(role);
        while (!control.isStopped()) {
            listen(1);
        }
    }

    void resume(WorkerRole role) throws IOException {
        get(role).control().resume();
        stopped.remove(role);
    }

    boolean has(WorkerRole role) {
        return workers.containsKey(role);
    }

    WorkerProcess get(WorkerRole role) {
        return Objects.requireNonNull(workers.get(role));
    }

    /** A peer's ports by pair. A daemon has one entry once it listens. */
    Map<String, String> ports(WorkerRole role) {
        return Objects.requireNonNull(ports.get(role));
    }

    /** The processor time of the whole soak so far. */
    Duration cpu() {
        Duration own = ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
        return workers.values().stream().map(WorkerProcess::cpu).reduce(own.plus(cpuOfTheDead), Duration::plus);
    }

    /** Ticks until nothing is missing, and throws a violation of the given kind if the patience runs out first. */
    void await(String kind, Supplier<List<String>> missing) throws InterruptedException {
        for (long left = patience.toMillis(); !missing.get().isEmpty(); left -= TICK_MILLIS) {
            if (left <= 0) {
                throw new SoakViolation(
                        kind + ": after " + patience.toSeconds() + " s, " + String.join("; ", missing.get()));
            }
            tick(missing.get()); // Only the awaited pairs get traffic, so that the others do not starve them.
        }
    }

    /** Lets one tick pass, and starts more traffic on each pair that these texts name. */
    void tick(List<String> pairs) throws InterruptedException {
        long start = System.nanoTime();
        long end = start + MILLISECONDS.toNanos(TICK_MILLIS);
        while (System.nanoTime() - end < 0) {
            listen(1 + (end - System.nanoTime()) / 1_000_000);
        }
        ask(WorkerOrder.TICK, pairs.toArray());
        failures.onLag(Duration.ofNanos(System.nanoTime() - end));
        failures.onTick(Duration.ofNanos(System.nanoTime() - start));
    }

    /** What the last tick found unfinished. */
    List<String> unfinished() {
        return answers.entrySet().stream()
                .filter(answer -> !answer.getValue().isEmpty())
                .map(answer -> answer.getKey().label() + " has " + answer.getValue())
                .toList();
    }

    /** Asks every process that is not stopped, and waits for them all. */
    Map<WorkerRole, String> ask(WorkerOrder question, Object... words) throws InterruptedException {
        Set<WorkerRole> silent = EnumSet.copyOf(workers.keySet());
        silent.removeAll(stopped);
        answers.clear();
        silent.forEach(role -> get(role).tell(question, words));
        for (long left = SILENCE_IN_PATIENCES * patience.toMillis(); !silent.isEmpty(); ) {
            long start = System.nanoTime();
            listen(TICK_MILLIS);
            left -= Math.min(TICK_MILLIS, (System.nanoTime() - start) / 1_000_000);
            silent.removeAll(answers.keySet());
            if (left <= 0 && !silent.isEmpty()) {
                throw new SoakViolation("hang: " + silent.iterator().next().label() + " does not answer");
            }
        }
        return Map.copyOf(answers);
    }

    /** Handles the next line, if one comes in time. */
    void listen(long millis) throws InterruptedException {
        WorkerProcess.Line line = lines.poll(millis, MILLISECONDS);
        if (line == null || line.from() != workers.get(line.from().role())) {
            return; // The last line of a killed worker may be cut short.
        }
        WorkerRole role = line.from().role();
        String[] words = line.text().split(" ", 2);
        WorkerReport report = Stream.of(WorkerReport.values())
                .filter(each -> each.name().equals(words[0]))
                .findAny()
                .orElse(null);
        switch (report) {
            case LISTENING -> ports(role).put(words[1].split(" ", 2)[0], words[1].split(" ", 2)[1]);
            case FLOWING -> failures.onFlowing(words[1]);
            case ENDED -> failures.onEnded(ConversationOutcome.parse(words[1]));
            case FOUND -> throw new SoakViolation(words[1] + "; in " + role.label());
            case ANSWER -> answers.put(role, words[1]);
            case null -> onLog(role, line.text());
        }
    }

    private void onLog(WorkerRole role, String text) {
        if (text.startsWith(Text.LISTENING_ON)) {
            ports(role).put("", text);
            return;
        }
        log.addLast(role.label() + ": " + Text.printable(text.strip()));
        if (log.size() > LOG_LINES) {
            log.removeFirst();
        }
        if (text.startsWith("\tat ")) {
            failures.onStackTrace(role);
        }
    }

    /** The last lines that were not reports. */
    List<String> log() {
        return List.copyOf(log);
    }

    /** Kills the workers and removes their files. Any thread may call this, more than once. */
    @Override
    public synchronized void close() {
        closed = true;
        workers.values().forEach(WorkerProcess::kill);
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
            Files.delete(directory);
        } catch (IOException _) {
            // An earlier call has removed the directory.
        }
    }
}
