package weft.provider.support;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.stat.Monitor;
import weft.fabric.stat.ProcessCounters;
import weft.fabric.stat.Stat;
import weft.provider.support.common.Counters;
import weft.provider.support.common.TrafficTotals;

/** A fabric's listing and counters, as {@code weft stat} and JMX show them. */
final class FabricTables {
    private static final AtomicLong LAST_FABRIC = new AtomicLong();

    private FabricTables() {}

    /**
     * Publishes the tables, and returns an action that withdraws them.
     *
     * @param onRead runs whenever the counters are read, so that an idle fabric notices a new recording or MBean server
     */
    static Runnable publish(Fabric fabric, Counters counters, Monitor monitor, Runnable onRead) {
        long number = LAST_FABRIC.incrementAndGet();
        monitor.offer(fabric::counters);
        List<Runnable> withdrawals = List.of(
                Stat.publish("connections", () -> connections(fabric)),
                Stat.publish("traffic", () -> traffic(number, counters.traffic())),
                Stat.publish("counters", () -> counters(fabric, onRead)),
                ProcessCounters.publish(fabric.provider(), counters::read));
        return () -> {
            for (Runnable withdrawal : withdrawals) {
                withdrawal.run();
            }
            monitor.close();
        };
    }

    /** One row for each endpoint, with its figures that are not 0. An id is unique only within its fabric. */
    private static List<Map<String, ?>> traffic(long fabric, TrafficTotals totals) {
        List<Map<String, ?>> rows = new ArrayList<>();
        for (TrafficTotals.Source endpoint : totals.sources()) {
            Map<String, Object> row = new LinkedHashMap<>();
            row.put("fabric", fabric);
            row.put("id", endpoint.id);
            row.put("address", endpoint.address);
            for (TrafficTotals.Figure figure : TrafficTotals.Figure.values()) {
                long value = figure == TrafficTotals.Figure.CONNECTIONS_OPEN ? 0 : endpoint.read(figure);
                if (value != 0) {
                    row.put(figure.counter, value);
                }
            }
            rows.add(row);
        }
        return rows;
    }

    private static List<Map<String, ?>> connections(Fabric fabric) {
        List<Map<String, ?>> rows = new ArrayList<>();
        for (ConnectionInfo line : fabric.connections().list()) {
            Map<String, String> details = new LinkedHashMap<>(line.details());
            details.remove("type");
            Address shown = line.remote() != null ? line.remote() : line.local();
            Map<String, Object> row = new LinkedHashMap<>();
            row.put("id", line.id());
            row.put("provider", fabric.provider());
            if (shown != null && shown.device() != null) {
                row.put("device", shown.device());
            }
            row.put("type", line.kind() == EndpointKind.DATAGRAM ? "UD" : "RC");
            row.put("kind", line.kind().name().toLowerCase(Locale.ROOT));
            row.put("state", line.state());
            row.put("direction", line.direction().name().toLowerCase(Locale.ROOT));
            if (shown != null) {
                row.put("address", shown.host());
                row.put("port", shown.port());
            }
            if (line.local() != null) {
                row.put("local_address", line.local().host());
                row.put("local_port", line.local().port());
            }
            row.put("details", details);
            rows.add(row);
        }
        return rows;
    }

    /** One row for each counter that is not 0, with its parts by device and reason. */
    private static List<Map<String, ?>> counters(Fabric fabric, Runnable onRead) {
        onRead.run();
        List<Map<String, ?>> rows = new ArrayList<>();
        SortedMap<String, Long> values = new TreeMap<>(fabric.counters());
        values.values().removeIf(value -> value == 0);
        values.forEach((name, value) -> {
            if (!name.contains(".")) {
                Map<String, Long> parts = new LinkedHashMap<>();
                values.subMap(name + ".", name + "/")
                        .forEach((part, count) -> parts.put(part.substring(name.length() + 1), count));
                Map<String, Object> row = new LinkedHashMap<>();
                row.put("provider", fabric.provider());
                row.put("name", name);
                row.put("value", value);
                row.put("parts", parts);
                rows.add(row);
            }
        });
        return rows;
    }
}
