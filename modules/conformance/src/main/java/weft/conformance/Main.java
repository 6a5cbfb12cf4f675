package weft.conformance;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import weft.conformance.internal.Report;
import weft.conformance.internal.Selection;
import weft.device.Setting;
import weft.device.Settings;

/** Runs a suite or seeds without a build tool. */
public final class Main {
    private static final String USAGE = """
            usage: conformance device|fabric|both [PART-OF-A-NAME...]   run a suite, or both
                   conformance seeds PROVIDER COUNT|TIME [FIRST-SEED]   run seeds, such as 100000 or for 10m
                   conformance replay PROVIDER SEED                     run one seed, and print its trace""";

    private static final int MOST_FAILURES = 5;
    private static final Setting<Duration> TIME = Setting.ofDuration("time", "0", "How long to run seeds for.");

    private Main() {}

    /** Exits with 0 if every test passed or was skipped, 1 if not, and 2 for wrong usage. */
    public static void main(String[] arguments) {
        List<String> rest = Arrays.stream(arguments).skip(1).toList();
        try {
            boolean passed = switch (arguments.length == 0 ? "" : arguments[0]) {
                case "fabric" -> run(FabricConformance.class, rest);
                case "device" -> run(DeviceConformance.class, rest);
                case "both" -> {
                    boolean devicePassed = run(DeviceConformance.class, rest);
                    yield run(FabricConformance.class, rest) && devicePassed;
                }
                case "seeds" -> runSeeds(counted(rest, 2, 3));
                case "replay" -> replay(counted(rest, 2, 2));
                default -> throw new IllegalArgumentException(USAGE);
            };
            System.exit(passed ? 0 : 1);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static List<String> counted(List<String> arguments, int least, int most) {
        if (arguments.size() < least || arguments.size() > most) {
            throw new IllegalArgumentException(USAGE);
        }
        return arguments;
    }

    private static boolean run(Class<?> suite, List<String> names) {
        System.out.println("devices: " + Selection.devices());
        PostDiscoveryFilter chosen = test -> FilterResult.includedIf(
                names.isEmpty() || names.stream().anyMatch(test.getUniqueId().toString()::contains));
        Report report = new Report(System.out);
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(suite))
                                .filters(EngineFilter.includeEngines("junit-jupiter"), chosen)
                                .build(),
                        report);
        return report.finish();
    }

    /** A timed run starts at a random seed unless it is given one. */
    private static boolean runSeeds(List<String> arguments) {
        Seeds seeds = Seeds.of(Selection.provider(arguments.getFirst()));
        String amount = arguments.get(1);
        boolean timed = !amount.matches("\\d+");
        long count = timed ? Long.MAX_VALUE : number(amount);
        long nanos = timed ? Settings.of(Map.of(TIME.name(), amount)).get(TIME).toNanos() : Long.MAX_VALUE;
        long first = arguments.size() > 2 ? number(arguments.get(2)) : timed ? new Random().nextLong(1L << 40) : 0;

        long start = System.nanoTime();
        long done = 0;
        int failures = 0;
        for (; done < count && System.nanoTime() - start < nanos && failures < MOST_FAILURES; done++) {
            try {
                seeds.check(first + done, 1);
            } catch (AssertionError e) {
                failures++;
                Report.print(System.out, e);
            }
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.printf(
                Locale.ROOT,
                "%s: %d seeds from %d, %d failed, in %.1f s: %.0f seeds a second%n",
                arguments.getFirst(),
                done,
                first,
                failures,
                seconds,
                done / seconds);
        return failures == 0;
    }

    private static boolean replay(List<String> arguments) {
        Seeds seeds = Seeds.of(Selection.provider(arguments.getFirst()));
        long seed = number(arguments.get(1));
        try {
            seeds.replay(seed, System.out::println);
            System.out.println("seed " + seed + " passes");
            return true;
        } catch (IOException | RuntimeException | AssertionError e) {
            Report.print(System.out, e);
            return false;
        }
    }

    private static long number(String text) {
        if (!text.matches("\\d{1,18}")) {
            throw new IllegalArgumentException("expected a whole number, not " + text);
        }
        return Long.parseLong(text);
    }
}
