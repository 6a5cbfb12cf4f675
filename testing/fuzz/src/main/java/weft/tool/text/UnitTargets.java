package weft.tool.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.fuzz.Oracles.require;

import java.time.Duration;
import java.util.List;
import weft.fuzz.FuzzTarget;
import weft.fuzz.Oracles;

/** Sizes and times on the command line. */
public final class UnitTargets {
    private UnitTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        return List.of(
                FuzzTarget.decoder(
                                "cli.sizes",
                                FuzzTarget.texts("64", "4k,1MiB", "8..1 GiB", "1-3"),
                                UnitTargets::readSizes)
                        .refusingWith(UsageException.class),
                FuzzTarget.decoder("cli.time", FuzzTarget.texts("2", "500ms", "1.5 h"), UnitTargets::readTime)
                        .refusingWith(UsageException.class));
    }

    private static boolean readSizes(byte[] input) {
        List<Integer> sizes = Units.parseSizes(new String(input, UTF_8));
        for (int size : sizes) {
            require(size >= 1 && size <= Units.MAX_SIZE, "a size within the limits", size);
        }
        Oracles.roundTrip(
                sizes.getLast(),
                text -> Units.parseSizes(new String(text, UTF_8)).getFirst(),
                it -> Units.exactSize(it).getBytes(UTF_8));
        return true;
    }

    private static boolean readTime(byte[] input) {
        Duration time = Units.parseTime(new String(input, UTF_8));
        require(time.toMillis() >= 1 && time.compareTo(Duration.ofDays(7)) <= 0, "a time within the limits", time);
        return true;
    }
}
