package weft.cli;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.tool.text.Json;

/** A process's table {@code traffic} at one moment. */
record TrafficReading(long pid, long nanos, List<Map<String, ?>> rows) {
    static final List<String> RATES = List.of(
            "bytes_sent",
            "bytes_received",
            "messages_sent",
            "messages_received",
            "bytes_written",
            "bytes_read",
            "sends_refused");
    static final List<String> LEVELS = List.of("sends_pending", "receives_pending");
    static final String PER_SECOND = "_per_second";

    /** Returns one row for each connection. One that is new since the earlier reading starts from nothing. */
    List<Map<String, Object>> ratesSince(TrafficReading earlier) {
        Map<List<Long>, Map<String, ?>> before = new LinkedHashMap<>();
        earlier.rows.forEach(row -> before.put(key(row), row));
        double seconds = (nanos - earlier.nanos) / 1e9;
        List<Map<String, Object>> rates = new ArrayList<>();
        for (Map<String, ?> row : rows) {
            Map<String, ?> old = before.getOrDefault(key(row), Map.of());
            Map<String, Object> line = Json.object(
                    "pid",
                    pid,
                    "fabric",
                    number(row, "fabric"),
                    "id",
                    number(row, "id"),
                    "address",
                    String.valueOf(row.get("address")));
            for (String name : RATES) {
                line.put(name + PER_SECOND, Math.round(Math.max(0, number(row, name) - number(old, name)) / seconds));
            }
            LEVELS.forEach(name -> line.put(name, number(row, name)));
            rates.add(line);
        }
        return rates;
    }

    /** A figure of a row, which leaves out those that are 0. */
    static long number(Map<String, ?> row, String name) {
        return row.get(name) instanceof Long value ? value : 0;
    }

    private static List<Long> key(Map<String, ?> row) {
        return List.of(number(row, "fabric"), number(row, "id"));
    }
}
