package weft.provider.mpxy.config;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import weft.provider.mpxy.wire.Mix;

/** Reads mpxyd.conf. A line is a name and a value; the rest is ignored, and the last line for a name wins. */
final class ConfigParser {
    private static final int LARGEST_SEGMENT = 8 << 20;
    private static final String NO_CARDS = "it concerns Xeon Phi cards";
    private static final String NO_PINNING = "pin the daemon with taskset or CPUAffinity";

    private static final Map<String, String> WITHOUT_MEANING = Map.ofEntries(
            Map.entry("lock_file", "the lock lies beside the socket"),
            Map.entry("mcm_eager_completion", "completing early would hide errors"),
            Map.entry("mcm_op_poll", "the daemon spins for mpxy.polling_time and then sleeps"),
            Map.entry("mcm_affinity", NO_PINNING),
            Map.entry("mcm_affinity_base_mic", NO_PINNING),
            Map.entry("mcm_affinity_base_hca", NO_PINNING),
            Map.entry("scif_port_id", "name the socket with --socket"),
            Map.entry("mcm_proxy_in", NO_CARDS),
            Map.entry("mcm_mic0_mss", NO_CARDS),
            Map.entry("mcm_mic1_mss", NO_CARDS),
            Map.entry("buffer_alignment", "buffers are aligned to 64 bytes"),
            Map.entry("mcm_ib_inline", "the device decides what it sends inline"),
            Map.entry("mcm_perf_profile", "use a Java profiler"),
            Map.entry("buffer_pool_shared", "clients never share memory"));

    private final String file;
    private final Map<Option, Integer> values = new EnumMap<>(Option.class);
    private final List<String> remarks = new ArrayList<>();
    private String logFile = Config.DEFAULTS.logFile();
    private int line;

    ConfigParser(String file) {
        this.file = file;
    }

    Config parse(String text) {
        for (String whole : text.replace("\uFEFF", "").lines().toList()) {
            line++;
            String[] words = whole.replaceFirst("(?s)(^|\\h)#.*", "")
                    .replaceAll("\\h", " ")
                    .strip()
                    .split(" +", 3);
            if (!words[0].isEmpty()) {
                take(
                        words[0].toLowerCase(Locale.ROOT),
                        words.length > 1 ? words[1] : "",
                        words.length > 2 ? words[2] : "");
            }
        }
        return new Config(values, logFile, remarks);
    }

    private void take(String name, String value, String rest) {
        if (name.contains("=") || value.startsWith("=")) {
            throw error(name.split("=", 2)[0] + " is followed by '='; put only blanks before its value");
        }
        if (value.matches("\\d+") && rest.matches("\\d{3}\\b.*")) {
            throw error(name + " has a blank inside its number; write it without");
        }
        Optional<Option> option = Arrays.stream(Option.values())
                .filter(it -> it.toString().equals(name))
                .findFirst();
        if (option.isEmpty() && !name.equals("log_file") && !WITHOUT_MEANING.containsKey(name)) {
            remark("warning", "the option " + shown(name) + " is unknown, and is ignored");
        } else if (value.isEmpty()) {
            throw error(name + " has no value; give one, or remove the line");
        } else if (option.isPresent()) {
            values.put(option.get(), inEffect(option.get(), number(option.get(), value)));
        } else if (name.equals("log_file")) {
            logFile = value;
        } else if (!name.equals("lock_file") && !value.matches("\\d+")) {
            throw error(name + " is " + shown(value) + "; give a whole number, or remove the line");
        } else {
            remark("notice", name + " has no effect here: " + WITHOUT_MEANING.get(name));
        }
    }

    private int number(Option option, String text) {
        try {
            int number = option == Option.LOG_LEVEL ? Integer.decode(text) : Integer.parseInt(text);
            if (number >= option.least && number <= option.most) {
                return number;
            }
        } catch (NumberFormatException _) {
            // The same remedy as for a number out of range.
        }
        throw error(
                option + " is " + shown(text) + "; give a whole number from " + option.least + " to " + option.most);
    }

    private int inEffect(Option option, int value) {
        return switch (option) {
            case BUFFER_INLINE_THRESHOLD -> lowered(option, value, Mix.LARGEST_INLINE);
            case BUFFER_SEGMENT_SIZE -> powerOfTwo(lowered(option, value, LARGEST_SEGMENT));
            case PROXY_TX_DEPTH, PROXY_RX_DEPTH -> powerOfTwo(value);
            default -> value;
        };
    }

    private int lowered(Option option, int value, int most) {
        if (value > most) {
            remark("warning", option + " " + value + " is above the maximum, and is lowered to " + most);
        }
        return Math.min(value, most);
    }

    private static int powerOfTwo(int atLeast) {
        return Integer.highestOneBit(2 * atLeast - 1);
    }

    private static String shown(String text) {
        return "'" + text.substring(0, Math.min(text.length(), 64)).replaceAll("\\p{Cc}", "?") + "'";
    }

    private void remark(String level, String text) {
        remarks.add(level + ": " + file + ":" + line + ": " + text);
    }

    private IllegalArgumentException error(String text) {
        return new IllegalArgumentException(file + ":" + line + ": " + text);
    }
}
