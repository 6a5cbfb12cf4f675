package weft.tool.text;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times, as people type and read them. */
public final class Units {
    public static final int MAX_SIZE = 1 << 30;

    private static final String PREFIXES = "KMGT";
    private static final Pattern SIZE = Pattern.compile("(\\d{1,10}) ?(?:([KMG])(?:IB|B)?|B)?");
    private static final Pattern TIME = Pattern.compile("(\\d{1,6}(?:\\.\\d+)?) ?(ms|s|m|h|)");

    private Units() {}

    /** Parses sizes and ranges, separated by commas. A range doubles from its start, and includes its end. */
    public static List<Integer> parseSizes(String text) {
        var sizes = new ArrayList<Integer>();
        for (String item : text.split(",", -1)) {
            String[] ends = item.split("\\.\\.|(?<=.)[-:]", 2);
            int first = parseSize(ends[0]);
            int last = parseSize(ends[ends.length - 1]);
            if (first > last) {
                throw new UsageException("the range '" + item + "' runs backwards; put the smaller size first");
            }
            for (int size = first; size < last; size *= 2) {
                sizes.add(size);
            }
            sizes.add(last);
        }
        return sizes;
    }

    private static int parseSize(String text) {
        Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!size.matches()) {
            throw new UsageException("'" + text + "' is not a size; write it like 64, 4k, 1MiB, 64,4k or 64..1MiB");
        }
        int shift = size.group(2) == null ? 0 : 10 * (PREFIXES.indexOf(size.group(2)) + 1);
        long count = Long.parseLong(size.group(1));
        if (count < 1 || count > MAX_SIZE >> shift) {
            throw new UsageException("the size '" + text + "' is not between 1 B and " + exactSize(MAX_SIZE));
        }
        return (int) count << shift;
    }

    /** Parses a time. A bare number counts seconds. */
    public static Duration parseTime(String text) {
        Matcher time = TIME.matcher(text.strip());
        if (!time.matches()) {
            throw new UsageException("'" + text + "' is not a time; write it like 500ms, 2s or 1m");
        }
        double nanosPerUnit = switch (time.group(2)) {
            case "ms" -> 1e6;
            case "m" -> 60e9;
            case "h" -> 3600e9;
            default -> 1e9;
        };
        Duration duration = Duration.ofNanos((long) (Double.parseDouble(time.group(1)) * nanosPerUnit));
        if (duration.toMillis() < 1 || duration.compareTo(Duration.ofDays(7)) > 0) {
            throw new UsageException("the time '" + text + "' is not between 1 ms and 7 days");
        }
        return duration;
    }

    /** Writes a size in the largest unit that divides it. */
    public static String exactSize(long bytes) {
        int power = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, PREFIXES.length());
        return (bytes >> (10 * power)) + " " + unit(power);
    }

    /** Writes a size to one decimal place. */
    public static String roundSize(long bytes) {
        int power = Math.min((Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10, PREFIXES.length());
        return power == 0 ? bytes + " B" : Text.format("%.1f %s", (double) bytes / (1L << (10 * power)), unit(power));
    }

    private static String unit(int power) {
        return power == 0 ? "B" : PREFIXES.charAt(power - 1) + "iB";
    }
}
