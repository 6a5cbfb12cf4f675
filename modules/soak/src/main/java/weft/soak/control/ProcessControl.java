package weft.soak.control;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import weft.linux.CLibrary;

/** Signals, resource limits and /proc figures of one process. The constants hold on x86-64 and AArch64. */
public record ProcessControl(long pid) {
    public static final int RLIMIT_NOFILE = 7;
    public static final int RLIMIT_AS = 9;

    private static final int SIGKILL = 9;
    private static final int SIGCONT = 18;
    private static final int SIGSTOP = 19;
    private static final int PR_SET_PDEATHSIG = 1;

    /** Makes this process die with the thread that started it. Unlike watching a pipe, this works while stopped. */
    public static void dieWithParent() throws IOException {
        call("prctl", PR_SET_PDEATHSIG, (long) SIGKILL);
    }

    public void stop() throws IOException {
        signal(SIGSTOP);
    }

    public void resume() throws IOException {
        signal(SIGCONT);
    }

    /** Whether every thread has stopped. */
    public boolean isStopped() throws IOException {
        try (Stream<Path> threads = Files.list(file("task"))) {
            return threads.allMatch(ProcessControl::hasStopped);
        }
    }

    private static boolean hasStopped(Path thread) {
        try {
            return Files.readString(thread.resolve("status")).contains("State:\tT");
        } catch (IOException _) {
            return true; // The thread has ended.
        }
    }

    /** Sets a soft limit, and returns the old one. */
    public long limit(int resource, long value) throws IOException {

        MemorySegment limits = Arena.ofAuto().allocate(JAVA_LONG, 2);
        call("prlimit", (int) pid, resource, MemorySegment.NULL, limits);
        long old = limits.get(JAVA_LONG, 0);
        limits.set(JAVA_LONG, 0, value);
        call("prlimit", (int) pid, resource, limits, MemorySegment.NULL);
        return old;
    }

    public long descriptors() throws IOException {
        try (Stream<Path> open = Files.list(file("fd"))) {
            return open.count();
        }
    }

    public long mappings() throws IOException {
        return Files.readAllLines(file("maps")).size();
    }

    /** A number from the process's {@code status} file. Sizes are in KiB. */
    public long status(String field) throws IOException {
        return Files.readAllLines(file("status")).stream()
                .filter(line -> line.startsWith(field + ":"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findAny()
                .orElseThrow(() -> new IOException("process " + pid + " shows no " + field));
    }

    private Path file(String name) {
        return Path.of("/proc", Long.toString(pid), name);
    }

    private void signal(int signal) throws IOException {
        call("kill", (int) pid, signal);
    }

    private static void call(String name, Object... arguments) throws IOException {
        CLibrary.Returned returned = CLibrary.call(name, arguments);
        if (returned.value() != 0) {
            throw new IOException(name + " failed: " + returned.error());
        }
    }
}
