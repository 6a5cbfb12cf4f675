package weft.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.fabric.stat.StatClient;
import weft.tool.text.Json;
import weft.tool.text.Text;
import weft.tool.text.TextTable;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

@Command(name = "stat", description = "Shows the connections, states and counters of your running processes.")
final class StatCommand implements Callable<Integer> {
    private static final int LONGEST_COMMAND = 100;

    @Parameters(arity = "0..1", paramLabel = "PID", description = "The process. Without it, every one that uses Weft.")
    private @Nullable Long pid;

    @Option(names = "--json", description = "Print one JSON object a line, for each process.")
    private boolean json;

    @Option(names = "--watch", description = "Show each connection's rates, busiest first, until interrupted.")
    private boolean watch;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            description = "With --watch: the time between readings. Default: 1s.")
    private @Nullable String interval;

    @Option(names = "--count", paramLabel = "N", description = "With --watch: stop after this many intervals.")
    private @Nullable Integer count;

    @Option(
            names = "--top",
            paramLabel = "N",
            description = "With --watch: the most connections shown. Default: 20 on a terminal, otherwise all.")
    private @Nullable Integer top;

    private boolean shownAny;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (watch) {
            Duration time = Units.parseTime(interval == null ? "1s" : interval);
            new StatWatch(pid, json, positive("--top", top)).run(time, positive("--count", count));
            return ExitCode.OK;
        }
        if (interval != null || count != null || top != null) {
            throw new UsageException("--interval, --count and --top need --watch");
        }
        SortedMap<Long, Set<String>> processes = StatClient.find();
        if (pid != null) {
            if (!show(pid, processes.getOrDefault(pid, Set.of()))) {
                throw new IOException(whyNot(pid, processes.containsKey(pid)));
            }
            return ExitCode.OK;
        }
        int status = ExitCode.OK;
        for (Map.Entry<Long, Set<String>> process : processes.entrySet()) {
            try {
                show(process.getKey(), process.getValue());
            } catch (IOException e) {
                System.err.println("weft stat: " + e.getMessage());
                status = ExitCode.SOFTWARE;
            }
        }
        if (!shownAny && status == ExitCode.OK) {
            System.err.println("none of your processes has a fabric open");
        }
        return status;
    }

    private static OptionalInt positive(String option, @Nullable Integer value) {
        if (value != null && value < 1) {
            throw new UsageException(option + " must be at least 1, not " + value);
        }
        return value == null ? OptionalInt.empty() : OptionalInt.of(value);
    }

    static String whyNot(long process, boolean listed) {
        if (ProcessHandle.of(process).isEmpty()) {
            return "there is no process " + process;
        }
        return listed
                ? "process " + process + " belongs to another user; run this as that user, or as root"
                : "process " + process + " has no fabric open, is in another network namespace,"
                        + " or was started without --enable-native-access";
    }

    private boolean show(long process, Set<String> sockets) throws IOException {
        Map<String, List<Map<String, ?>>> tables;
        try {
            tables = StatClient.read(sockets);
        } catch (IOException e) {
            throw new IOException("cannot list process " + process + ": " + e.getMessage(), e);
        }
        if (tables == null) {
            return false;
        }
        if (json) {
            Map<String, Object> object = new LinkedHashMap<>(Map.of("pid", process));
            object.putAll(tables);
            System.out.println(Json.of(object));
        } else {
            System.out.println((shownAny ? "\n" : "") + "process " + process + command(process));
            tables.forEach(StatCommand::print);
        }
        shownAny = true;
        return true;
    }

    /** The end of a Java command line says more than its start. */
    private static String command(long process) {
        String line = ProcessHandle.of(process)
                .flatMap(handle -> handle.info().commandLine())
                .orElse("");
        String end = line.length() > LONGEST_COMMAND ? "..." + line.substring(line.length() - LONGEST_COMMAND) : line;
        return end.isEmpty() ? "" : ": " + Text.printable(end);
    }

    private static void print(String name, List<Map<String, ?>> rows) {
        System.out.println("\n" + Text.printable(name) + (rows.isEmpty() ? ": none" : ":"));
        if (rows.isEmpty()) {
            return;
        }
        List<String> columns = columns(rows);
        var table = new TextTable(columns.toArray(String[]::new));
        rows.forEach(row ->
                table.add(columns.stream().map(column -> cell(row.get(column))).toArray()));
        table.print(System.out);
    }

    /** Merges the columns of all rows. A new column goes after the column that precedes it in its own row. */
    private static List<String> columns(List<Map<String, ?>> rows) {
        List<String> columns = new ArrayList<>();
        for (Map<String, ?> row : rows) {
            int next = 0;
            for (String column : row.keySet()) {
                if (!columns.contains(column)) {
                    columns.add(next, column);
                }
                next = columns.indexOf(column) + 1;
            }
        }
        return columns;
    }

    private static String cell(@Nullable Object value) {
        return switch (value) {
            case null -> "-";
            case Map<?, ?> inner ->
                inner.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
            default -> value.toString();
        };
    }
}
