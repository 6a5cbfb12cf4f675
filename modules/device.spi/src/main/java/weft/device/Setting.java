package weft.device;

import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One named setting, with its help text, default and syntax.
 *
 * @param <T> the type of its value
 */
public final class Setting<T> {
    private final String name;
    private final String help;
    private final String defaultText;
    private final Function<String, T> parser;
    private final @Nullable String file;
    private final @Nullable Setting<T> general;
    private final Set<Scope> scopes;

    /** The things narrower than a fabric that settings can be given to. */
    public enum Scope {
        /** An endpoint that the program connects. */
        CONNECTING_ENDPOINT,
        /** A listener, and the endpoints that it accepts. */
        LISTENER,
        /** An endpoint for datagrams. */
        DATAGRAM_ENDPOINT
    }

    private Setting(
            String name,
            String help,
            String defaultText,
            Function<String, T> parser,
            @Nullable String file,
            @Nullable Setting<T> general,
            Set<Scope> scopes) {
        this.name = name;
        this.help = help;
        this.defaultText = defaultText;
        this.parser = parser;
        this.file = file;
        this.general = general;
        this.scopes = scopes;
    }

    /** A setting whose parser throws {@link IllegalArgumentException}, saying what it expected. */
    public static <T> Setting<T> of(String name, String defaultText, Function<String, T> parser, String help) {
        return new Setting<>(name, help, defaultText, parser, null, null, Set.of(Scope.values()));
    }

    /** A whole number, which may end in {@code k}, {@code KiB}, {@code m}, {@code MiB}, {@code g} or {@code GiB}. */
    public static Setting<Integer> ofInt(String name, int defaultValue, int min, int max, String help) {
        return of(name, Integer.toString(defaultValue), text -> SettingSyntax.number(text, min, max), help);
    }

    /** A whole number followed by {@code us}, {@code ms}, {@code s}, {@code m} or {@code h}. */
    public static Setting<Duration> ofDuration(String name, String defaultText, String help) {
        return of(name, defaultText, SettingSyntax::duration, help);
    }

    /** {@code true}, {@code on}, {@code yes} or {@code 1}, or their opposites. */
    public static Setting<Boolean> ofBoolean(String name, boolean defaultValue, String help) {
        return of(name, Boolean.toString(defaultValue), SettingSyntax::flag, help);
    }

    /** This setting, also read from a file that holds just its value, under {@link Settings#CONFIG_DIRECTORY}. */
    public Setting<T> orFile(String relativePath) {
        return new Setting<>(name, help, defaultText, parser, relativePath, general, scopes);
    }

    /** This setting, which takes the value of a more general setting if only the latter has been set. */
    public Setting<T> orElse(Setting<T> moreGeneral) {
        return new Setting<>(name, help, defaultText, parser, file, moreGeneral, scopes);
    }

    /** This setting, which has an effect only on a whole fabric and in these scopes. */
    public Setting<T> onlyFor(Scope... narrower) {
        return new Setting<>(name, help, defaultText, parser, file, general, Set.of(narrower));
    }

    /** This setting, which only a whole fabric can be given. */
    public Setting<T> fabricWide() {
        return onlyFor();
    }

    /** Whether it has an effect when given in this scope. */
    public boolean appliesTo(Scope scope) {
        return scopes.contains(scope);
    }

    /** The name, such as {@code rsocket.polling_time}. */
    public String name() {
        return name;
    }

    /** One sentence for people. */
    public String help() {
        return help;
    }

    /** The default, as a user would write it. */
    public String defaultText() {
        return defaultText;
    }

    T parse(String text) {
        return parser.apply(text);
    }

    @Nullable
    String file() {
        return file;
    }

    /** The more general setting that {@link #orElse} named, or null. */
    public @Nullable Setting<T> general() {
        return general;
    }
}
