package weft.conformance.internal;

import java.io.PrintStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Prints each failure as it happens, and at the end the totals and every reason for a skip with its count. */
public final class Report implements TestExecutionListener {
    private static final int FRAMES = 6;
    private static final int LONGEST_MESSAGE = 4000;
    private static final Duration SLOW = Duration.ofSeconds(2);

    private final PrintStream out;
    private final Map<String, Integer> skips = new TreeMap<>();
    private final long startedAt = System.nanoTime();
    private long testStartedAt;
    private int passed;
    private int failed;

    public Report(PrintStream out) {
        this.out = out;
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        testStartedAt = System.nanoTime();
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Duration took = Duration.ofNanos(System.nanoTime() - testStartedAt);
        if (test.isTest() && took.compareTo(SLOW) > 0) {
            out.println("slow " + name(test) + ": " + took.toSeconds() + " s");
        }
        switch (result.getStatus()) {
            case SUCCESSFUL -> passed += test.isTest() ? 1 : 0;
            case ABORTED -> {
                String why = result.getThrowable().map(Throwable::getMessage).orElse("");
                skips.merge(why.replace("Assumption failed: ", ""), 1, Integer::sum);
            }
            case FAILED -> {
                failed++;
                out.println("FAIL " + name(test));
                result.getThrowable().ifPresent(failure -> print(out, failure));
            }
        }
    }

    private static String name(TestIdentifier test) {
        return test.getSource().orElse(null) instanceof MethodSource method
                ? method.getMethodName() + " on " + test.getDisplayName()
                : test.getDisplayName();
    }

    /** Prints a failure and its causes, with the frames that are not the JDK's or a test library's. */
    public static void print(PrintStream out, Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String text = cause.toString().strip();
            out.print(
                    text.substring(0, Math.min(text.length(), LONGEST_MESSAGE)).indent(2));
            Arrays.stream(cause.getStackTrace())
                    .filter(frame -> !frame.getClassName().matches("(java|jdk|org.junit|org.assertj|net.jqwik)\\..*"))
                    .limit(FRAMES)
                    .forEach(frame -> out.println("    at " + frame));
        }
    }

    /** Prints the totals, and returns whether something ran and nothing failed. */
    public boolean finish() {
        skips.forEach((why, count) -> out.println("skipped " + count + ": " + why));
        int skipped = skips.values().stream().mapToInt(Integer::intValue).sum();
        out.printf(
                Locale.ROOT,
                "%d passed, %d failed, %d skipped in %.1f s%n",
                passed,
                failed,
                skipped,
                (System.nanoTime() - startedAt) / 1e9);
        return failed == 0 && passed > 0;
    }
}
