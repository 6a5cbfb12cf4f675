package weft.fabric.spi;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import weft.device.Finding;
import weft.device.Setting;

/**
 * Finds the {@code WEFT_} variables and {@code weft.} properties that name no setting. It uses no lambdas, and loads
 * the providers only if there is a name to check, because it runs during every program's start-up.
 */
public final class UnknownSettings {
    private static final String VARIABLE = "WEFT_";
    private static final String PROPERTY = "-Dweft.";

    // One environment may serve several runtimes, so a setting of a part that this one leaves out is no mistake.
    private static final List<String> OPTIONAL =
            List.of("rsocket", "scm", "o2ib", "mpxy", "shm", "tcp", "verbs", "sockets", "max_peers", "users");

    // Weft's build, scripts and test suites read these, and the names that continue them.
    private static final List<String> TOOLS = List.of(
            "classpath",
            "command",
            "conformance",
            "corpus",
            "devices",
            "fuzz",
            "hostile",
            "image",
            "mpxy_first_seed",
            "mpxy_seeds",
            "o2ib_deep",
            "o2ib_first",
            "o2ib_seeds",
            "providers",
            "test");

    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

    private UnknownSettings() {}

    /**
     * Returns a finding for each name that is neither a setting of an installed provider or device, nor in
     * {@code more}.
     */
    public static List<Finding> find(List<Setting<?>> more) {
        Set<String> given = given();
        for (Setting<?> setting : more) {
            given.remove(PROPERTY + setting.name());
            given.remove(variable(setting.name()));
        }
        if (given.isEmpty()) {
            return List.of();
        }
        SettingNames known = SettingNames.installed(more);
        for (String name : known.all()) {
            given.remove(PROPERTY + name);
            given.remove(variable(name));
        }
        List<String> absent = new ArrayList<>(OPTIONAL);
        for (String name : known.all()) {
            absent.remove(name.substring(0, (name + ".").indexOf('.')));
        }
        List<Finding> findings = new ArrayList<>();
        for (String spelling : given) {
            if (!beginsWithAny(spelling, absent)) {
                String nearest = known.nearest(bare(spelling));
                findings.add(new Finding(
                        false,
                        spelling + " names no setting, and is ignored",
                        "correct or remove it; the nearest is "
                                + (spelling.startsWith(VARIABLE) ? variable(nearest) : PROPERTY + nearest)));
            }
        }
        return List.copyOf(findings);
    }

    /** Prints on standard error what {@link #find} finds, each name once in a process. */
    public static void warn(List<Setting<?>> more) {
        for (Finding finding : find(more)) {
            if (WARNED.add(finding.problem())) {
                System.err.println("weft: " + finding.problem() + "; " + finding.fix());
            }
        }
    }

    private static Set<String> given() {
        Set<String> given = new TreeSet<>();
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            String name = variable.getKey();
            if (name.startsWith(VARIABLE) && !variable.getValue().isBlank() && !beginsWithAny(name, TOOLS)) {
                given.add(name);
            }
        }
        for (String property : System.getProperties().stringPropertyNames()) {
            if (property.startsWith("weft.") && !beginsWithAny("-D" + property, TOOLS)) {
                given.add("-D" + property);
            }
        }
        return given;
    }

    private static boolean beginsWithAny(String spelling, Collection<String> beginnings) {
        String name = SettingNames.plain(bare(spelling)) + "_";
        for (String beginning : beginnings) {
            if (name.startsWith(beginning + "_")) {
                return true;
            }
        }
        return false;
    }

    private static String bare(String spelling) {
        return spelling.substring((spelling.startsWith(VARIABLE) ? VARIABLE : PROPERTY).length());
    }

    private static String variable(String name) {
        return VARIABLE + name.toUpperCase(Locale.ROOT).replace('.', '_');
    }
}
