package weft.conformance;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import weft.conformance.internal.Report;
import weft.conformance.internal.Selection;
import weft.device.Setting;
import weft.device.Settings;

/** The commands that run and replay seeds. */
final class SeedCommands {
    private static final int MOST_FAILURES = 5;
    private static final Setting<Duration> TIME = Setting.ofDuration("time", "0", "How long to run seeds for.");

    private SeedCommands() {}

    /** {@code PROVIDER COUNT|TIME [FIRST]}. A run for a time starts at a random seed unless it is given one. */
    static boolean run(List<String> arguments) {
        Seeds seeds = seeds(arguments.getFirst());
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

    /** {@code PROVIDER SEED}. */
    static boolean replay(List<String> arguments) {
        Seeds seeds = seeds(arguments.getFirst());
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

    private static Seeds seeds(String name) {
        return Seeds.of(Selection.provider(name));
    }

    private static long number(String text) {
        if (!text.matches("\\d{1,18}")) {
            throw new IllegalArgumentException("expected a whole number, not " + text);
        }
        return Long.parseLong(text);
    }
}
