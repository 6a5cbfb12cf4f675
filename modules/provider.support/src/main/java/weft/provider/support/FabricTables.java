package weft.provider.support;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.stat.Monitor;
import weft.fabric.stat.Stat;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.endpoint.EndpointLifecycle;
import weft.provider.support.endpoint.StallDetector;

/** A fabric's listing and counters, as {@code weft stat} and JMX show them. */
final class FabricTables {
    private FabricTables() {}

    /**
     * Publishes the tables, and returns an action that withdraws them.
     *
     * @param onRead runs whenever the counters are read, so that an idle fabric notices a new recording or MBean server
     */
    static Runnable publish(Fabric fabric, MemberRegistry members, Monitor monitor, Runnable onRead) {
        monitor.offer(() -> attributes(fabric, members));
        Runnable connections = Stat.publish("connections", () -> connections(fabric));
        Runnable counters = Stat.publish("counters", () -> counters(fabric, onRead));
        return () -> {
            connections.run();
            counters.run();
            monitor.close();
        };
    }

    /** The counters that every provider has are there from the start, for tools that read the names once. */
    private static Map<String, Long> attributes(Fabric fabric, MemberRegistry members) {
        Map<String, Long> values = new TreeMap<>(fabric.counters());
        for (String name :
                List.of("connections_made", "connections_accepted", "connections_failed", StallDetector.COUNTER)) {
            values.putIfAbsent(name, 0L);
        }
        values.put(
                "connections_open",
                members.all().stream()
                        .filter(member ->
                                member instanceof EndpointLifecycle open && open.state() == EndpointState.CONNECTED)
                        .count());
        return values;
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

    private static List<Map<String, ?>> counters(Fabric fabric, Runnable onRead) {
        onRead.run();
        List<Map<String, ?>> rows = new ArrayList<>();
        fabric.counters().forEach((name, value) -> {
            Map<String, Object> row = new LinkedHashMap<>();
            row.put("provider", fabric.provider());
            row.put("name", name);
            row.put("value", value);
            rows.add(row);
        });
        return rows;
    }
}
