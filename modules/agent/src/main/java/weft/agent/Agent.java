package weft.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Locale;

/** The entry point of {@code weft-agent.jar}. It is compiled for Java 8, so that an old JVM runs on without Weft. */
public final class Agent {
    private static final int OLDEST_JAVA = 25;
    private static final int BAD_CONFIGURATION = 2;

    private Agent() {}

    /** Makes Weft's sockets the default. An exception from here would abort the JVM, so none is let out. */
    public static void premain(String options, Instrumentation instrumentation) {
        String version = System.getProperty("java.specification.version", "1.");
        if ("weft.cli".equals(System.getProperty("jdk.module.main"))) {
            return; // The weft command, called by a script under "weft run".
        }
        if (options != null && !options.isEmpty()) {
            exit("the agent takes no options; write settings as -Dweft.NAME=VALUE");
        } else if (version.startsWith("1.") || Integer.parseInt(version) < OLDEST_JAVA) {
            standAside("this JVM is Java " + version + ", and Weft needs " + OLDEST_JAVA + " or later");
        } else {
            install(instrumentation);
        }
    }

    private static void install(Instrumentation instrumentation) {
        try {
            Class.forName("weft.sockets.agent.Installer")
                    .getMethod("install", Instrumentation.class)
                    .invoke(null, instrumentation);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof IllegalArgumentException) {
                exit(String.valueOf(e.getCause().getMessage()));
            }
            standAside(String.valueOf(e.getCause()));
        } catch (ReflectiveOperationException | LinkageError e) {
            standAside(e.toString());
        }
    }

    private static void standAside(String why) {
        String required = System.getProperty("weft.sockets.require", System.getenv("WEFT_SOCKETS_REQUIRE"));
        if (Arrays.asList("true", "on", "yes", "1")
                .contains(String.valueOf(required).trim().toLowerCase(Locale.ROOT))) {
            exit(why);
        }
        System.err.println("weft: " + why + "; the program runs on TCP");
    }

    private static void exit(String why) {
        System.err.println("weft: " + why);
        System.exit(BAD_CONFIGURATION);
    }
}
