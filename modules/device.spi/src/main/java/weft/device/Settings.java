package weft.device;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the values of settings: in code, then {@code -Dweft.NAME}, then {@code WEFT_NAME} (upper case, with underscores
 * for dots), then the protocol's traditional file, then the default. Each is looked up once. Thread-safe.
 */
public final class Settings {
    /** Where the protocols' traditional files are. */
    public static final Setting<Path> CONFIG_DIRECTORY =
            Setting.of("config_dir", "/etc", Path::of, "The system's configuration directory.");

    private static final int LONGEST_FILE = 256;
    private static final String DEFAULT = "default";

    private final Map<String, String> fromCode;
    private final @Nullable Settings parent;
    private final Map<Setting<?>, Value<?>> found = new ConcurrentHashMap<>();

    /**
     * A value in effect.
     *
     * @param <T> its type
     * @param value what it is
     * @param text how it was written
     * @param origin where: {@code code}, {@code default}, or the name of the property, variable or file
     */
    public record Value<T>(T value, String text, String origin) {}

    private Settings(Map<String, String> fromCode, @Nullable Settings parent) {
        this.fromCode = Map.copyOf(fromCode);
        this.parent = parent;
    }

    /** This process's settings, overridden by the given values. */
    public static Settings of(Map<String, String> fromCode) {
        return new Settings(fromCode, null);
    }

    /** These settings, overridden by the given values. */
    public Settings with(Map<String, String> overrides) {
        return overrides.isEmpty() ? this : new Settings(overrides, this);
    }

    /**
     * Returns a setting's value.
     *
     * @throws IllegalArgumentException if it is malformed, naming the setting, its origin and what was expected. A
     *     malformed traditional file counts as absent, as it does for the C libraries that share it
     */
    public <T> T get(Setting<T> setting) {
        return describe(setting).value();
    }

    /** As {@link #get}, with the origin. */
    @SuppressWarnings("unchecked") // Each entry was made from its own key.
    public <T> Value<T> describe(Setting<T> setting) {
        Value<T> value = (Value<T>) found.get(setting);
        if (value == null) {
            value = findOrInherit(setting);
            found.put(setting, value);
        }
        return value;
    }

    private <T> Value<T> findOrInherit(Setting<T> setting) {
        Value<T> own = find(setting);
        Setting<T> general = setting.general();
        if (general == null || !own.origin().equals(DEFAULT)) {
            return own;
        }
        Value<T> inherited = describe(general);
        return inherited.origin().equals(DEFAULT) ? own : inherited;
    }

    private <T> Value<T> find(Setting<T> setting) {
        String text = fromCode.get(setting.name());
        if (text != null) {
            return parse(setting, text, "code");
        }
        if (parent != null) {
            return parent.describe(setting);
        }
        String property = "weft." + setting.name();
        text = System.getProperty(property);
        if (text != null) {
            return parse(setting, text, "-D" + property);
        }
        String variable = property.toUpperCase(Locale.ROOT).replace('.', '_');
        text = System.getenv(variable);
        if (text != null && !text.isBlank()) {
            return parse(setting, text, variable);
        }
        Value<T> fromFile = readFile(setting);
        return fromFile != null ? fromFile : parse(setting, setting.defaultText(), DEFAULT);
    }

    private <T> @Nullable Value<T> readFile(Setting<T> setting) {
        String file = setting.file();
        if (file == null) {
            return null;
        }
        Path path = get(CONFIG_DIRECTORY).resolve(file);
        try (InputStream in = Files.newInputStream(path)) {
            String text = new String(in.readNBytes(LONGEST_FILE), StandardCharsets.UTF_8);
            // Like the C libraries, read the first word and ignore the rest.
            return parse(setting, text.replace("\uFEFF", "").strip().split("[\\s#]", 2)[0], path.toString());
        } catch (IOException | IllegalArgumentException _) {
            return null;
        }
    }

    private static <T> Value<T> parse(Setting<T> setting, String text, String origin) {
        try {
            return new Value<>(setting.parse(text.strip()), text.strip(), origin);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "bad setting " + setting.name() + "=" + text + " (from " + origin + "): " + e.getMessage(), e);
        }
    }
}
