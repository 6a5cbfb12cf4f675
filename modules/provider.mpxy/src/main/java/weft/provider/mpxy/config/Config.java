package weft.provider.mpxy.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The daemon's options.
 *
 * @param values those that the file sets, as they take effect
 * @param logFile a path, {@code stdout} or {@code stderr}
 * @param remarks the notices and warnings about the file
 */
public record Config(Map<Option, Integer> values, String logFile, List<String> remarks) {
    /** The options without a file. */
    public static final Config DEFAULTS = new Config(Map.of(), "stderr", List.of());

    private static final int LONGEST_FILE = 1 << 20;

    public Config {
        values = Map.copyOf(values);
        remarks = List.copyOf(remarks);
    }

    /**
     * Reads the text of an mpxyd.conf.
     *
     * @throws IllegalArgumentException for a bad value, naming the file and the line
     */
    public static Config parse(String file, String text) {
        return new ConfigParser(file).parse(text);
    }

    /** As {@link #parse}, for a file in UTF-8, or in UTF-16 with its byte-order mark. */
    public static Config read(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(LONGEST_FILE + 1);
        }
        if (bytes.length > LONGEST_FILE) {
            throw new IllegalArgumentException(file + " is longer than 1 MiB; check that it is an mpxyd.conf");
        }
        int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
        boolean wide = mark == 0xfeff || mark == 0xfffe;
        return parse(file.toString(), new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
    }

    public int get(Option option) {
        return values.getOrDefault(option, option.defaultValue);
    }

    /** Every option in effect, as the lines of a file. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>(List.of("log_file " + logFile));
        for (Option option : Option.values()) {
            lines.add(option + " " + get(option));
        }
        return lines;
    }
}
