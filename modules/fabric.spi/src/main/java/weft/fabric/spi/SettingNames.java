package weft.fabric.spi;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import weft.device.DeviceProvider;
import weft.device.Setting;
import weft.device.Settings;

/** The names of the settings that something reads, against which a program's names are checked. Immutable. */
public final class SettingNames {
    private final Map<String, Setting<?>> byName = new TreeMap<>();

    private SettingNames(List<Setting<?>> settings) {
        for (Setting<?> setting : settings) {
            for (Setting<?> next = setting; next != null; next = next.general()) {
                byName.putIfAbsent(next.name(), next);
            }
        }
    }

    /** Collects the names that these providers and devices read, and those of the extra settings. */
    public static SettingNames of(List<FabricProvider> providers, List<DeviceProvider> devices, List<Setting<?>> more) {
        List<Setting<?>> all = new ArrayList<>(more);
        all.add(Settings.CONFIG_DIRECTORY);
        for (FabricProvider provider : providers) {
            all.addAll(provider.settings());
        }
        for (DeviceProvider device : devices) {
            all.addAll(device.settings());
        }
        return new SettingNames(all);
    }

    /** Collects the names that any installed provider or device reads, and those in {@code more}. */
    static SettingNames installed(List<Setting<?>> more) {
        return of(FabricProvider.installed(), DeviceProvider.installed(), more);
    }

    /**
     * Checks the names that were given to a fabric.
     *
     * @throws IllegalArgumentException if a name is unknown; the message suggests the nearest known name
     */
    public void requireKnown(Collection<String> given) {
        for (String name : given) {
            if (!byName.containsKey(name)) {
                throw unknown(name);
            }
        }
    }

    /**
     * Checks the names that were given to one endpoint or listener of a provider.
     *
     * @throws IllegalArgumentException if one is unknown, or has no effect in that scope
     */
    public static void requireEffective(FabricProvider provider, Setting.Scope scope, Collection<String> given) {
        if (given.isEmpty()) {
            return;
        }
        SettingNames own = of(List.of(provider), List.of(), List.of());
        for (String name : given) {
            Setting<?> setting = own.byName.get(name);
            if (setting == null
                    && !of(List.of(), DeviceProvider.installed(), List.of())
                            .byName
                            .containsKey(name)) {
                throw own.unknown(name);
            }
            if (setting == null || name.equals(Settings.CONFIG_DIRECTORY.name()) || !setting.appliesTo(scope)) {
                throw new IllegalArgumentException("the setting " + name + " has no effect on one "
                        + scope.name().toLowerCase(Locale.ROOT).replace('_', ' ')
                        + "; give it to the fabric, with FabricBuilder.set");
            }
        }
    }

    private IllegalArgumentException unknown(String name) {
        String problem = installed(List.of()).byName.containsKey(name)
                ? "the setting " + name + " belongs to a provider or device that this fabric does not use"
                : "no installed provider or device has a setting named " + name;
        return new IllegalArgumentException(problem + "; the nearest that applies is " + nearest(name));
    }

    Collection<String> all() {
        return byName.keySet();
    }

    /** Returns the known name with the smallest edit distance, ignoring case and punctuation. */
    String nearest(String name) {
        String nearest = "";
        int least = Integer.MAX_VALUE;
        for (String candidate : byName.keySet()) {
            int edits = edits(plain(name), plain(candidate));
            // Leaving out the provider or device, as in keepalive for rsocket.keepalive, counts as one edit.
            edits = Math.min(edits, 1 + edits(plain(name), plain(candidate.substring(candidate.indexOf('.') + 1))));
            if (edits < least) {
                least = edits;
                nearest = candidate;
            }
        }
        return nearest;
    }

    static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replace('.', '_');
    }

    /** The Levenshtein distance. */
    private static int edits(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int replacing = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replacing, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[to.length()];
    }
}
