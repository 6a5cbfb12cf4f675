package weft.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.bench.process.ScratchDirectory;
import weft.bench.report.Outcome;
import weft.bench.report.Page;
import weft.bench.report.Run;
import weft.bench.report.Terminal;
import weft.bench.report.Verdict;
import weft.bench.row.Row;
import weft.bench.row.RowGroup;
import weft.bench.trial.Effort;
import weft.bench.trial.MachineCores;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

@Command(
        name = "modules/bench/run",
        description = {
            "Measures Weft beside UCX, Aeron, libfabric, the JDK's sockets and the machine's floors.",
            "It needs Debian's ucx-utils, libfabric-dev, gcc and libc6-dev, or reports a peer as missing.",
            "Contenders take turns. A ratio is Weft's figure over the rival's: the median of the rounds, and their range.",
            "Exits with 1 if a target is missed, and with 3 if something could not be measured."
        })
final class Compare implements Callable<Integer> {
    private static final int NOT_MEASURED = 3;

    private static final int ROUNDS = 12;

    @Parameters(paramLabel = "NAME", description = "Rows to run, or how their names begin. Default: all.")
    private List<String> names = new ArrayList<>();

    @Option(names = "--publish", description = "Store these rows in place of the earlier ones, and redraw the page.")
    private boolean publish;

    @Option(names = "--redraw", description = "Redraw the page from the stored rows, and measure nothing.")
    private boolean redraw;

    @Option(
            names = "--docs",
            paramLabel = "DIR",
            description = "Where performance.md is. Default: the checkout's docs.")
    private @Nullable Path docs;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "How often each contender runs. Default: 12; 1 in sweeps.")
    private @Nullable Integer rounds;

    @Option(names = "--time", paramLabel = "TIME", description = "How long a turn measures for. Default: 120ms.")
    private String time = "120ms";

    @Option(names = "--warm-up", paramLabel = "TIME", description = "The most to wait for a JIT. Default: 12s.")
    private String warmUp = "12s";

    @Option(names = "--list", description = "Name the rows and exit.")
    private boolean list;

    @Option(names = "--weft", hidden = true)
    private Path weft = Path.of("weft");

    @Option(names = "--checkout", hidden = true)
    private Path checkout = Path.of(".");

    @Option(names = "--help", usageHelp = true, description = "Show this and exit.")
    boolean help;

    static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
            ScratchDirectory.closeAll();
        }));
        System.exit(new CommandLine(new Compare()).execute(args));
    }

    @Override
    public Integer call() throws InterruptedException {
        try {
            return run();
        } catch (UsageException | IOException e) {
            System.err.println(e.getMessage());
            return e instanceof UsageException ? ExitCode.USAGE : NOT_MEASURED;
        }
    }

    private int run() throws IOException, InterruptedException {
        List<Row> all = Catalogue.rows(List.of(weft.toString()));
        List<Row> chosen = choose(all);
        if (list) {
            chosen.forEach(row -> System.out.println(row.name() + ": " + row.title()));
            return ExitCode.OK;
        }
        Page page = publish || redraw
                ? Page.open(
                        docs == null ? checkout.resolve("docs") : docs,
                        all.stream().map(Row::name).toList())
                : null;
        if (page != null && redraw) {
            page.publish(List.of());
            return ExitCode.OK;
        }
        List<Outcome> outcomes = measure(chosen, page);
        System.out.println(Terminal.summary(outcomes));
        if (outcomes.stream().anyMatch(outcome -> !outcome.problems().isEmpty())) {
            return NOT_MEASURED;
        }
        return outcomes.stream().anyMatch(outcome -> outcome.verdict() == Verdict.MISSED) ? 1 : ExitCode.OK;
    }

    private List<Row> choose(List<Row> all) {
        if (rounds != null && rounds < 1) {
            throw new UsageException("--rounds must be at least 1");
        }
        if (redraw && (publish || !names.isEmpty())) {
            throw new UsageException("--redraw measures nothing; leave out the rows and --publish");
        }
        for (String name : names) {
            if (all.stream().noneMatch(row -> row.name().startsWith(name))) {
                throw new UsageException("no row's name begins with '" + name + "'; see --list");
            }
        }
        return all.stream()
                .filter(row -> names.isEmpty() || names.stream().anyMatch(row.name()::startsWith))
                .toList();
    }

    /** Publishes after each group of rows, so that an interrupted run loses little. */
    private List<Outcome> measure(List<Row> rows, @Nullable Page page) throws IOException, InterruptedException {
        Duration measured = Units.parseTime(time);
        var full = new Effort(rounds == null ? ROUNDS : rounds, Units.parseTime(warmUp), measured);
        var brief = new Effort(rounds == null ? 1 : rounds, full.warmUp(), measured);
        var run = new Run(
                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
                MachineDescription.commit(checkout),
                MachineDescription.hardware(),
                MachineDescription.software(),
                full.rounds() + " rounds of " + measured.toMillis() + " ms, and " + brief.rounds()
                        + " in sweeps, after warming up for at most " + warmUp);
        var outcomes = new ArrayList<Outcome>();
        for (RowGroup group : RowGroup.of(rows, new MachineCores())) {
            group.run(group.sweeps() ? brief : full, System.err::println);
            for (Row row : group.rows()) {
                outcomes.add(row.outcome(group, run));
                System.out.print(Terminal.describe(outcomes.getLast()));
            }
            if (page != null) {
                page.publish(outcomes);
            }
        }
        return outcomes;
    }
}
