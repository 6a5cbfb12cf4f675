package weft.cli.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.device.Setting;
import weft.device.Settings;
import weft.sockets.route.AgentOption;
import weft.sockets.route.SocketSettings;
import weft.tool.text.UsageException;

/** Starts a program with the agent, in place of this process. */
@Command(
        name = "run",
        customSynopsis = "weft run [OPTIONS] -- COMMAND...",
        description = {
            "Runs an unchanged Java program, or a script that starts one, with its sockets on Weft.",
            "A rule is local, * or ADDRESS[/BITS], then perhaps :PORT or :PORT-PORT. It names a peer and a server's port."
        },
        modelTransformer = RunCommand.StopAtCommand.class)
public final class RunCommand implements Callable<Integer> {
    @Option(names = "--include", paramLabel = "RULE", description = "Connections that may use Weft; local by default.")
    private List<String> include = new ArrayList<>();

    @Option(names = "--exclude", paramLabel = "RULE", description = "Connections that stay on TCP.")
    private List<String> exclude = new ArrayList<>();

    @Option(
            names = "--device",
            paramLabel = "NAME",
            description = "shm or verbs; by default shm on this host, verbs to others.")
    private String device = "";

    @Option(
            names = "--require",
            description = "Put each included connection on Weft at once, and fail it if that cannot be.")
    private boolean require;

    @Option(names = "--verbose", description = "Tell on standard error which way each connection goes, and why.")
    private boolean verbose;

    @Option(names = "--children", description = "Also run on Weft the JVMs that the program starts, and theirs.")
    private boolean children;

    @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "The program and its arguments.")
    private List<String> command = new ArrayList<>();

    /** Whatever follows the program's name is the program's, with or without {@code --}. */
    static final class StopAtCommand implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec spec) {
            spec.parser().stopAtPositional(true);
            return spec;
        }
    }

    @Override
    public Integer call() throws IOException {
        Map<String, String> environment = new HashMap<>();
        settings()
                .forEach((name, value) ->
                        environment.put("WEFT_" + name.toUpperCase(Locale.ROOT).replace('.', '_'), value));
        AgentOption agent = agent();
        Exec program = Exec.ofLastArguments(command);
        if (AgentOption.isJava(command.getFirst())) {
            program.insertArgument(agent.argument());
        } else {
            environment.put(AgentOption.VARIABLE, agent.addTo(System.getenv(AgentOption.VARIABLE)));
        }
        throw new UsageException("cannot run " + command.getFirst() + ": " + program.replaceThisProcess(environment));
    }

    /** The settings that the options give, checked here so that a mistake starts nothing. */
    private Map<String, String> settings() {
        Map<String, String> given = new HashMap<>();
        put(given, SocketSettings.INCLUDE, String.join(",", include), !include.isEmpty());
        put(given, SocketSettings.EXCLUDE, String.join(",", exclude), !exclude.isEmpty());
        put(given, SocketSettings.DEVICE, device, !device.isEmpty());
        put(given, SocketSettings.REQUIRE, "true", require);
        put(given, SocketSettings.VERBOSE, "true", verbose);
        put(given, SocketSettings.CHILDREN, "true", children);
        SocketSettings.ALL.forEach(Settings.of(given)::get);
        return given;
    }

    private static void put(Map<String, String> settings, Setting<?> setting, String value, boolean given) {
        if (given) {
            settings.put(setting.name(), value);
        }
    }

    private static AgentOption agent() {
        Path jar = Path.of(System.getProperty("java.home"), "lib", "weft-agent.jar");
        if (!Files.isRegularFile(jar)) {
            throw new UsageException(jar + " is missing; this command works only from Weft's image");
        }
        return new AgentOption(jar);
    }
}
