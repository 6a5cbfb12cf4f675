package weft.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;
import weft.cli.copy.CopyCommand;
import weft.cli.mpxyd.MpxydCommand;
import weft.cli.perf.PerfCommand;
import weft.cli.run.RunCommand;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.tool.text.Text;

/**
 * The {@code weft} command.
 *
 * <p>A subcommand reports a failure by throwing: an {@link IOException} exits with 1, and an {@link
 * IllegalArgumentException} with 2. Its message is printed as one line.
 */
@Command(
        name = "weft",
        description = {"RDMA for Java.", "An address is PROVIDER[+DEVICE]://HOST:PORT, as in rsocket://127.0.0.1:7471."
        },
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = WeftCommand.Version.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpAutoWidth = true)
public final class WeftCommand {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            PerfCommand.class,
            CatCommand.class,
            CopyCommand.class,
            RunCommand.class,
            InfoCommand.class,
            DoctorCommand.class,
            MpxydCommand.class,
            StatCommand.class,
            SoakCommand.class,
            CompletionCommand.class);

    private WeftCommand() {}

    public static void main(String[] args) throws Exception {
        List<String> words = List.of(args);
        boolean json = words.equals(List.of("info", "--json"));
        int status = json || words.equals(List.of("info")) ? info(json) : parseAndRun(args);
        if (status == ExitCode.OK && System.out.checkError()) {
            status = report("weft", "cannot write to standard output", ExitCode.SOFTWARE);
        }
        System.exit(status);
    }

    /** Runs {@code weft info} without picocli, whose old class files the JVM cannot cache and loads slowly. */
    private static int info(boolean json) throws Exception {
        try {
            return InfoCommand.print(json);
        } catch (RuntimeException e) {
            return failed(e, "weft info");
        }
    }

    private static int parseAndRun(String[] args) {
        if (args.length == 0) {
            parser().usage(System.err);
            return ExitCode.USAGE;
        }
        // Reflecting on a subcommand is slow, and only help and suggestions need them all.
        List<Class<?>> named = SUBCOMMANDS.stream()
                .filter(type -> type.getAnnotation(Command.class).name().equals(args[0]))
                .toList();
        return parser(named.isEmpty() ? SUBCOMMANDS : named).execute(args);
    }

    /** The parser of every subcommand. */
    static CommandLine parser() {
        return parser(SUBCOMMANDS);
    }

    private static CommandLine parser(List<Class<?>> subcommands) {
        var weft = new CommandLine(new WeftCommand());
        subcommands.forEach(type -> weft.addSubcommand(new CommandLine(type)));
        return weft.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((e, _) -> misused(e))
                .setExecutionExceptionHandler((e, command, _) -> failed(e, nameOf(command)));
    }

    private static String nameOf(CommandLine command) {
        return command.getCommandSpec().qualifiedName();
    }

    private static int misused(ParameterException e) {
        String command = nameOf(e.getCommandLine());
        String advice = "see " + command + " --help";
        if (e instanceof UnmatchedArgumentException unmatched
                && !unmatched.getSuggestions().isEmpty()) {
            advice = "did you mean " + unmatched.getSuggestions().getFirst() + "?";
        }
        return report(command, e.getMessage() + "; " + advice, ExitCode.USAGE);
    }

    private static int failed(Exception failure, String command) throws Exception {
        return switch (failure) {
            case FabricException e
            when e.reason() == Reason.BAD_ADDRESS -> report(command, Text.reason(e), ExitCode.USAGE);
            case IllegalArgumentException e -> report(command, Text.reason(e), ExitCode.USAGE);
            case IOException e -> report(command, Text.reason(e), ExitCode.SOFTWARE);
            case UncheckedIOException e -> report(command, Text.reason(e), ExitCode.SOFTWARE);
            default -> throw failure; // A bug in Weft, so the stack trace is wanted.
        };
    }

    private static int report(String command, String message, int status) {
        System.err.println(command + ": " + Text.printable(message));
        return status;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            var module = WeftCommand.class.getModule().getDescriptor();
            String version = module == null
                    ? WeftCommand.class.getPackage().getImplementationVersion()
                    : module.rawVersion().orElse(null);
            return new String[] {
                "weft " + Objects.requireNonNullElse(version, "(unpackaged)") + " on Java " + Runtime.version()
            };
        }
    }
}
