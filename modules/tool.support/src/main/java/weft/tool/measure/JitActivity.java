package weft.tool.measure;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * How much this process's compilers have worked. The JVM reports a compilation only when it ends, which with every core
 * spinning can take half a second, so the kernel is asked about their threads too.
 */
public final class JitActivity {
    private static final List<Path> SCHEDULER_COUNTERS = findCompilers();

    private JitActivity() {}

    /** A count of nanoseconds, which stands still only while nothing is being compiled. */
    public static long work() {
        CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
        long reported = jit == null ? 0 : jit.getTotalCompilationTime() * 1_000_000;
        long running = 0;
        for (Path counters : SCHEDULER_COUNTERS) {
            String text = read(counters);
            running += text.isEmpty() ? 0 : Long.parseLong(text, 0, text.indexOf(' '), 10);
        }
        return reported + running;
    }

    private static List<Path> findCompilers() {
        var found = new ArrayList<Path>();
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : threads) {
                if (read(thread.resolve("comm")).contains(" Compiler")) {
                    found.add(thread.resolve("schedstat"));
                }
            }
        } catch (IOException e) {
            // Without /proc, only the JVM's own figure is used.
        }
        return found;
    }

    /** Empty if the thread has ended, or the kernel keeps no such file. */
    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            return "";
        }
    }
}
