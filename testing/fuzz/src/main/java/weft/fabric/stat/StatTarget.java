package weft.fabric.stat;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.fuzz.FuzzTarget;

/** A process's answer to {@code weft stat}. */
public final class StatTarget {
    private static final int LONGEST_TEXT = 4096;

    private StatTarget() {}

    /** The target. */
    public static FuzzTarget create() {
        Map<String, ?> row = Map.of("details", Map.of("credits", 16L));
        Map<String, List<Map<String, ?>>> tables = Map.of("connections", List.of(row, Map.of("state", "CONNECTED")));
        return FuzzTarget.codec("stat", StatTarget::read, Tables::encode, List.of(tables))
                .refusingWith(IOException.class);
    }

    /** The encoder cuts long texts, so longer answers have no round trip. */
    private static @Nullable Map<String, List<Map<String, ?>>> read(byte[] input) throws IOException {
        Map<String, List<Map<String, ?>>> tables = new LinkedHashMap<>();
        Tables.decode(input, tables);
        return tables.toString().length() > LONGEST_TEXT ? null : tables;
    }
}
