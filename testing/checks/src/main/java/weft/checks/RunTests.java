package weft.checks;

import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs test classes or {@code Class#method}s, and reports as it goes, so that a guest that dies has still told much. */
public final class RunTests implements TestExecutionListener {
    private static final long SLOW_MILLIS = 3000;

    private int passed;
    private int failed;
    private int skipped;
    private long startedNanos;

    private RunTests() {}

    public static void main(String[] names) {
        Launcher launcher = LauncherFactory.create();
        boolean good = true;
        for (String name : names) {
            RunTests tally = new RunTests();
            launcher.execute(
                    LauncherDiscoveryRequestBuilder.request()
                            .selectors(
                                    name.contains("#")
                                            ? DiscoverySelectors.selectMethod(name)
                                            : DiscoverySelectors.selectClass(name))
                            .configurationParameter("junit.jupiter.execution.timeout.default", "60s")
                            .configurationParameter("jqwik.database", "target/jqwik-database")
                            .build(),
                    tally);
            IO.println(
                    name + ": " + tally.passed + " passed, " + tally.failed + " failed, " + tally.skipped + " skipped");
            good &= tally.failed == 0 && tally.passed > 0;
        }
        System.exit(good ? 0 : 1);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        startedNanos = System.nanoTime();
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        skipped++;
        IO.println("skipped " + test.getLegacyReportingName() + ": " + reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        long millis = (System.nanoTime() - startedNanos) / 1_000_000;
        if (test.isTest() && millis > SLOW_MILLIS) {
            IO.println("slow " + test.getLegacyReportingName() + ": " + millis + " ms");
        }
        switch (result.getStatus()) {
            case SUCCESSFUL -> passed += test.isTest() ? 1 : 0;
            case ABORTED ->
                executionSkipped(
                        test, result.getThrowable().map(Throwable::getMessage).orElse(""));
            case FAILED -> {
                failed++;
                IO.println("FAILED " + test.getLegacyReportingName());
                result.getThrowable().ifPresent(RunTests::print);
            }
        }
    }

    private static void print(Throwable failure) {
        IO.println("  " + failure);
        Stream.of(failure.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("weft.")
                        && !frame.getClassName().equals(RunTests.class.getName()))
                .forEach(frame -> IO.println("    at " + frame));
        Stream.concat(Stream.ofNullable(failure.getCause()), Stream.of(failure.getSuppressed()))
                .forEach(RunTests::print);
    }
}
