package weft.sockets.agent;

import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.AgentOption;

/** Hands the agent and Weft's settings to the processes that the program starts, even if it clears their environment. */
final class ChildJvms {
    private static final @Nullable AgentOption AGENT = findAgent();

    private ChildJvms() {}

    /** The environment for a command. The program's own map, or null for this process's, is left as it is. */
    static Map<String, String> environment(String[] command, @Nullable Map<String, String> given) {
        // The JDK takes only a map of its own making. Its entries keep their bytes for as long as they are not
        // replaced.
        Map<String, String> child = new ProcessBuilder().environment();
        if (given != null) {
            child.keySet().removeIf(name -> !given.containsKey(name));
            given.forEach((name, value) -> {
                if (!value.equals(child.get(name))) {
                    child.put(name, value);
                }
            });
        }
        settings().forEach((name, value) -> {
            // A value that the program has chosen for its child stands.
            if (!child.containsKey(name) || child.get(name).equals(System.getenv(name))) {
                child.put(name, value);
            }
        });
        if (AGENT != null && !AgentOption.isJava(command[0])) {
            child.put(AgentOption.VARIABLE, AGENT.addTo(child.get(AgentOption.VARIABLE)));
        }
        return child;
    }

    /** The command, with the agent if it starts a JVM that would not have it. */
    static String[] command(String[] given, @Nullable Map<String, String> environment) {
        List<String> command = new ArrayList<>(List.of(given));
        if (AGENT != null
                && AgentOption.isJava(given[0])
                && !AGENT.isIn(environment == null ? null : environment.get(AgentOption.VARIABLE))) {
            command.add(1, AGENT.argument());
        }
        return command.toArray(String[]::new);
    }

    /** This process's settings, as variables. */
    private static Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>(System.getenv());
        settings.keySet().removeIf(name -> !name.startsWith("WEFT_"));
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("weft.")) {
                settings.put(name.toUpperCase(Locale.ROOT).replace('.', '_'), System.getProperty(name, ""));
            }
        }
        return settings;
    }

    /** The JVM has put the agent's jar at the end of the class path. */
    private static @Nullable AgentOption findAgent() {
        String why = "it is not on the class path";
        try {
            for (URL copy : Collections.list(ClassLoader.getSystemResources("weft/agent/Agent.class"))
                    .reversed()) {
                if (copy.openConnection() instanceof JarURLConnection entry) {
                    return new AgentOption(Path.of(entry.getJarFileURL().toURI()));
                }
            }
        } catch (IOException | URISyntaxException | IllegalArgumentException e) {
            why = String.valueOf(e.getMessage());
        }
        ClassPatcher.router().journal().warn("child JVMs run on TCP, since the agent's jar cannot be named: " + why);
        return null;
    }
}
