package weft.conformance;

import java.util.Arrays;
import java.util.List;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import weft.conformance.internal.Report;
import weft.conformance.internal.Selection;

/** Runs a suite or seeds without a build tool. */
public final class Main {
    private static final String USAGE = """
            usage: conformance device|fabric [PART-OF-A-TEST-NAME...]   run a suite
                   conformance seeds PROVIDER COUNT|TIME [FIRST-SEED]   run seeds, such as 100000 or for 10m
                   conformance replay PROVIDER SEED                     run one seed, and print its trace""";

    private Main() {}

    /** Exits with 0 if every test passed or was skipped, 1 if not, and 2 for wrong usage. */
    public static void main(String[] arguments) {
        List<String> rest = Arrays.stream(arguments).skip(1).toList();
        try {
            boolean passed = switch (arguments.length == 0 ? "" : arguments[0]) {
                case "fabric" -> run(FabricConformance.class, rest);
                case "device" -> run(DeviceConformance.class, rest);
                case "seeds" -> SeedCommands.run(counted(rest, 2, 3));
                case "replay" -> SeedCommands.replay(counted(rest, 2, 2));
                default -> throw new IllegalArgumentException(USAGE);
            };
            System.exit(passed ? 0 : 1);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static List<String> counted(List<String> arguments, int least, int most) {
        if (arguments.size() < least || arguments.size() > most) {
            throw new IllegalArgumentException(USAGE);
        }
        return arguments;
    }

    private static boolean run(Class<?> suite, List<String> names) {
        System.out.println("devices: " + Selection.carriers());
        PostDiscoveryFilter chosen = test -> FilterResult.includedIf(
                names.isEmpty() || names.stream().anyMatch(test.getUniqueId().toString()::contains));
        Report report = new Report(System.out);
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(suite))
                                .filters(EngineFilter.includeEngines("junit-jupiter"), chosen)
                                .build(),
                        report);
        return report.finish();
    }
}
