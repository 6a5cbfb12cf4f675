package weft.agent;

import static java.util.Collections.emptyMap;
import static java.util.Collections.emptySet;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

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
            exportModulesOfWeft(instrumentation);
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

    /**
     * Exports Weft's modules to the rest of this jar, and to the JDK, which instantiates the selector provider. That is
     * needed in a JVM such as the image's, which loads those modules in place of this jar's copies. Java 8 has no
     * modules, hence the reflection.
     */
    private static void exportModulesOfWeft(Instrumentation instrumentation) throws ReflectiveOperationException {
        Class<?> moduleType = Class.forName("java.lang.Module");
        Class<?> layerType = Class.forName("java.lang.ModuleLayer");
        Method moduleOf = Class.class.getMethod("getModule");
        Method redefine = Instrumentation.class.getMethod(
                "redefineModule", moduleType, Set.class, Map.class, Map.class, Set.class, Map.class);
        Set<Object> users = new HashSet<>(Arrays.asList(moduleOf.invoke(Agent.class), moduleOf.invoke(Object.class)));
        Object boot = layerType.getMethod("boot").invoke(null);
        for (Object module : (Set<?>) layerType.getMethod("modules").invoke(boot)) {
            if (String.valueOf(moduleType.getMethod("getName").invoke(module)).startsWith("weft.")) {
                Map<Object, Set<Object>> exports = new HashMap<>();
                for (Object name : (Set<?>) moduleType.getMethod("getPackages").invoke(module)) {
                    exports.put(name, users);
                }
                redefine.invoke(instrumentation, module, emptySet(), exports, emptyMap(), emptySet(), emptyMap());
            }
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
