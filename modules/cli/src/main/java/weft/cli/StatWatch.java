package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.cli.TrafficReading.PER_SECOND;

import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.fabric.stat.StatClient;
import weft.tool.text.Json;
import weft.tool.text.Text;
import weft.tool.text.TextTable;
import weft.tool.text.Units;

/** {@code weft stat --watch}: reads the processes at an interval, and shows each connection's rates. */
final class StatWatch {
    private static final String CLEAR_SCREEN = "\u001b[H\u001b[J";
    private static final String WRAP_OFF = "\u001b[?7l";
    private static final String WRAP_ON = "\u001b[?7h";
    private static final int ROWS_ON_TERMINAL = 20;

    private final @Nullable Long pid;
    private final boolean json;
    private final boolean redraws;
    private final int top;
    private final List<String> troubles = new ArrayList<>();
    private Map<Long, Set<String>> sockets = Map.of();

    @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null again when there is no terminal.
    StatWatch(@Nullable Long pid, boolean json, OptionalInt top) {
        Console console = System.console();
        this.pid = pid;
        this.json = json;
        this.redraws = !json && console != null && console.isTerminal() && !"dumb".equals(System.getenv("TERM"));
        this.top = top.orElse(redraws ? ROWS_ON_TERMINAL : Integer.MAX_VALUE);
    }

    /** Returns after {@code count} intervals, or once the watched process or the reader of the output has gone. */
    void run(Duration interval, OptionalInt count) throws IOException, InterruptedException {
        Map<Long, TrafficReading> before = read();
        if (pid != null && before.isEmpty()) {
            throw new IOException(
                    troubles.isEmpty() ? StatCommand.whyNot(pid, sockets.containsKey(pid)) : troubles.getFirst());
        }
        for (long shown = 0; count.isEmpty() || shown < count.getAsInt(); shown++) {
            Thread.sleep(interval);
            Map<Long, TrafficReading> now = read();
            if (System.out.checkError() || (pid != null && ProcessHandle.of(pid).isEmpty())) {
                return;
            }
            List<Map<String, Object>> rates = new ArrayList<>();
            for (TrafficReading reading : now.values()) {
                TrafficReading earlier = before.get(reading.pid());
                if (earlier != null) {
                    rates.addAll(reading.ratesSince(earlier));
                }
            }
            show(rates);
            before = now;
        }
    }

    private Map<Long, TrafficReading> read() throws IOException {
        Map<Long, TrafficReading> readings = new HashMap<>();
        troubles.clear();
        sockets = StatClient.find(sockets);
        sockets.forEach((process, names) -> {
            try {
                var tables = pid == null || pid.equals(process) ? StatClient.read(names) : null;
                if (tables != null) {
                    readings.put(
                            process,
                            new TrafficReading(process, System.nanoTime(), tables.getOrDefault("traffic", List.of())));
                }
            } catch (IOException e) {
                troubles.add("cannot list process " + process + ": " + e.getMessage());
            }
        });
        return readings;
    }

    private void show(List<Map<String, Object>> rates) {
        rates.sort(Comparator.comparingLong(row -> -(outgoing(row) + incoming(row))));
        List<Map<String, Object>> busiest = rates.subList(0, Math.min(top, rates.size()));
        if (json) {
            System.out.println(Json.of(Json.object("time", Instant.now(), "connections", busiest)));
        } else {
            String totals = Text.format(
                    "%tT  connections: %d  out: %s/s  in: %s/s",
                    LocalTime.now(ZoneId.systemDefault()),
                    rates.size(),
                    Units.roundSize(
                            rates.stream().mapToLong(StatWatch::outgoing).sum()),
                    Units.roundSize(
                            rates.stream().mapToLong(StatWatch::incoming).sum()));
            String text = totals + "\n" + table(busiest) + "\n";
            System.out.print(redraws ? screen(text) : text);
        }
        troubles.forEach(trouble -> System.err.println("weft stat: " + trouble));
    }

    /**
     * Rows that wrapped would push the busiest off the screen, so the terminal cuts them. It then shows a line's last
     * character in its last column, where a space cannot be taken for a digit.
     */
    private static String screen(String text) {
        return CLEAR_SCREEN + WRAP_OFF + text.replace("\n", " \n") + WRAP_ON;
    }

    private static String table(List<Map<String, Object>> rates) {
        var table =
                new TextTable("pid", "id", "address", "out/s", "in/s", "msg out/s", "msg in/s", "refused/s", "pending");
        for (Map<String, Object> row : rates) {
            table.add(
                    TrafficReading.number(row, "pid"),
                    TrafficReading.number(row, "id"),
                    String.valueOf(row.get("address")),
                    Units.roundSize(outgoing(row)),
                    Units.roundSize(incoming(row)),
                    rate(row, "messages_sent"),
                    rate(row, "messages_received"),
                    rate(row, "sends_refused"),
                    TrafficReading.number(row, "sends_pending"));
        }
        var text = new ByteArrayOutputStream();
        table.print(new PrintStream(text, false, UTF_8));
        return text.toString(UTF_8);
    }

    private static long outgoing(Map<String, Object> row) {
        return rate(row, "bytes_sent") + rate(row, "bytes_written");
    }

    private static long incoming(Map<String, Object> row) {
        return rate(row, "bytes_received") + rate(row, "bytes_read");
    }

    private static long rate(Map<String, Object> row, String counter) {
        return TrafficReading.number(row, counter + PER_SECOND);
    }
}
