package weft.soak;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.StringJoiner;
import weft.soak.control.ProcessControl;
import weft.soak.control.WorkerOrder;
import weft.soak.control.WorkerReport;
import weft.soak.control.WorkerRole;

/** The supervisor's handle on one worker. */
final class WorkerProcess {
    /** A JVM dies if one of its small allocations fails, so malloc reserves enough addresses to outlast the limit. */
    private static final Map<String, String> MALLOC_RESERVE = Map.of(
            "MALLOC_ARENA_MAX", "1",
            "MALLOC_TOP_PAD_", Integer.toString(768 << 20),
            "MALLOC_TRIM_THRESHOLD_", Integer.toString(Integer.MAX_VALUE));

    private final WorkerRole role;
    private final Process process;
    private final PrintStream orders;
    private volatile boolean killed;
    private Duration cpu = Duration.ZERO;

    /** A line of a worker's output. */
    record Line(WorkerProcess from, String text) {}

    /** @param optimised whether the run is long enough to pay for the optimising compiler */
    WorkerProcess(Soak.Launcher launcher, WorkerRole role, Path directory, boolean optimised, Queue<Line> lines)
            throws IOException {
        this.role = role;
        var options = new ArrayList<>(List.of(
                "-Dweft.mpxy.socket=" + directory.resolve(role.daemon().name()),
                "-Dweft.mpxy.daemon_timeout=1h", // A busy machine must not cost a peer its fabric.
                role.isDaemon() ? "-Xmx1g" : "-Xmx256m", // A daemon sets aside the worst case for each queue pair.
                "-Xms32m",
                "-Xmn16m",
                "-XX:MarkSweepDeadRatio=0", // Otherwise a collection leaves garbage that counts as heap.
                "-XX:-UsePerfData",
                "-XX:ErrorFile=" + Path.of(System.getProperty("java.io.tmpdir"), "weft-soak-crash-%p.log")));
        if (!optimised || !role.mayOptimise()) {
            options.add("-XX:TieredStopAtLevel=1");
        }
        var builder = new ProcessBuilder(launcher.commandLine(options, role.name()));
        builder.environment().putAll(MALLOC_RESERVE);
        process = builder.redirectErrorStream(true).start();
        orders = new PrintStream(process.getOutputStream(), true);
        Thread.ofPlatform().daemon().name("soak-output").start(() -> read(lines));
    }

    private void read(Queue<Line> lines) {
        try (BufferedReader output = process.inputReader()) {
            for (String text; (text = output.readLine()) != null; ) {
                lines.add(new Line(this, text));
            }
        } catch (IOException _) {
            // A failed read also means that the worker has ended.
        }
        int status = process.onExit().join().exitValue();
        if (!killed) {
            lines.add(new Line(this, WorkerReport.FOUND + " crash: the process ended with status " + status));
        }
    }

    WorkerRole role() {
        return role;
    }

    ProcessControl control() {
        return new ProcessControl(process.pid());
    }

    void tell(WorkerOrder order, Object... words) {
        var line = new StringJoiner(" ").add(order.name());
        for (Object word : words) {
            line.add(word.toString());
        }
        orders.println(line);
    }

    /** The worker's processor time, which stays readable after the worker has been killed. */
    synchronized Duration cpu() {
        if (!killed) {
            cpu = process.info().totalCpuDuration().orElse(cpu);
        }
        return cpu;
    }

    /** Sends SIGKILL, and returns when the process has gone. */
    void kill() {
        cpu();
        killed = true;
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }
}
