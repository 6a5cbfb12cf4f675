package weft.fabric.stat;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Names one part of a counter. All parts of a counter have a device or none has, and likewise a reason.
 *
 * @param device empty if the counter is not kept by device
 * @param reason empty if the counter is not kept by reason
 * @param gauge whether the value goes down as well as up
 */
public record CounterKey(String name, String device, String reason, boolean gauge) {
    /** Returns each counter's total as {@code name}, and its parts as {@code name.device.reason} or a start of that. */
    public static Map<String, Long> flatten(Map<CounterKey, Long> values) {
        Map<String, Long> flat = new TreeMap<>();
        values.forEach((key, value) -> {
            String name = key.name;
            flat.merge(name, value, Long::sum);
            for (String part : new String[] {key.device, key.reason}) {
                if (!part.isEmpty()) {
                    name += "." + part;
                    flat.merge(name, value, Long::sum);
                }
            }
        });
        return Collections.unmodifiableMap(flat);
    }

    // A record's own two methods take milliseconds to link, which every program would pay as it opens a fabric.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CounterKey that
                && name.equals(that.name)
                && device.equals(that.device)
                && reason.equals(that.reason)
                && gauge == that.gauge;
    }

    @Override
    public int hashCode() {
        return (name.hashCode() * 31 + device.hashCode()) * 31 + reason.hashCode();
    }
}
