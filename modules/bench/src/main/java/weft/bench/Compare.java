package weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.device.DeviceProvider;
import weft.fabric.spi.FabricProvider;

@Command(
        name = "modules/bench/run",
        description = {
            "Measures Weft beside UCX (ucx_perftest, in Debian's ucx-utils), JDK loopback TCP and the machine's floor.",
            "Contenders take turns. A ratio is Weft's figure over the rival's: the median of the rounds, and their range.",
            "Exits with 1 if a target is missed or a row cannot run."
        })
final class Compare implements Callable<Integer> {
    @Parameters(paramLabel = "NAME", description = "Rows to run, or how their names begin. Default: all.")
    private List<String> names = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "How often each contender runs. Default: 3.")
    private int rounds = 3;

    @Option(names = "--list", description = "Name the rows and exit.")
    private boolean list;

    @Option(names = "--weft", hidden = true)
    private Path weft = Path.of("weft");

    @Option(names = "--help", usageHelp = true, description = "Show this and exit.")
    boolean help;

    static void main(String[] args) {
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
        System.exit(new CommandLine(new Compare()).execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Row> rows = Catalogue.rows(List.of(weft.toString()));
        if (rounds < 1
                || names.stream()
                        .anyMatch(name ->
                                rows.stream().noneMatch(row -> row.name().startsWith(name)))) {
            System.err.println(rounds < 1 ? "--rounds must be at least 1" : "no row has such a name; see --list");
            return ExitCode.USAGE;
        }
        var wanting = new ArrayList<String>();
        for (Row row : rows) {
            if (names.isEmpty() || names.stream().anyMatch(row.name()::startsWith)) {
                System.out.println(row.name() + ": " + row.title());
                if (!list && !run(row, System.out)) {
                    wanting.add(row.name());
                }
            }
        }
        if (!list) {
            System.out.println(
                    wanting.isEmpty() ? "Every target was met." : "Missed or not run: " + String.join(", ", wanting));
        }
        return wanting.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private boolean run(Row row, PrintStream out) throws InterruptedException {
        Set<String> missing = new HashSet<>(row.needs());
        FabricProvider.installed().forEach(provider -> missing.remove(provider.name()));
        DeviceProvider.installed().forEach(device -> missing.remove(device.name()));
        if (!missing.isEmpty()) {
            out.println("  NOT RUN: this build lacks " + String.join(", ", missing));
            return false;
        }
        try {
            return row.run(rounds, out);
        } catch (IOException e) {
            out.println("  FAILED: " + e.getMessage());
            return false;
        }
    }
}
