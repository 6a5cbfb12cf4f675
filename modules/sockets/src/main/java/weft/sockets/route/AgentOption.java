package weft.sockets.route;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** How a command is given the agent in a jar: as an argument if it is {@code java}, and in a variable otherwise. */
public record AgentOption(Path jar) {
    /** Every JVM reads this variable, and says so on standard error. */
    public static final String VARIABLE = "JAVA_TOOL_OPTIONS";

    /**
     * Checks the path.
     *
     * @throws IllegalArgumentException if a JVM would take a part of it for the agent's options
     */
    public AgentOption {
        if (jar.toString().contains("=")) {
            throw new IllegalArgumentException(
                    "a JVM cannot load an agent from " + jar + "; move it to a path without =");
        }
    }

    /** Whether a command's first word names a JVM. */
    public static boolean isJava(String program) {
        return ("/" + program).endsWith("/java");
    }

    /** The JVM's argument. */
    public String argument() {
        return "-javaagent:" + jar;
    }

    /** Whether a value of the variable has the agent as {@link #addTo} writes it. */
    public boolean isIn(@Nullable String options) {
        return options != null && options.contains(quoted());
    }

    /** A value of the variable, with the agent ahead of any other. */
    public String addTo(@Nullable String options) {
        return options == null ? quoted() : isIn(options) ? options : quoted() + " " + options;
    }

    private String quoted() {
        String quote = argument().contains("\"") ? "'" : "\"";
        return quote + argument() + quote;
    }
}
