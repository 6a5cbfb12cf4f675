package weft.cli;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import weft.cli.mpxyd.MpxydCommand;
import weft.cli.peer.ChildCommand;
import weft.device.DeviceProvider;
import weft.fabric.spi.FabricProvider;
import weft.soak.Soak;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

/** {@code weft soak}, which parses the options of a {@link Soak}. */
@Command(
        name = "soak",
        description = {
            "Runs checked traffic between processes of its own, while it kills, stops and starves them.",
            "It exits with 1 on a hang, a wrong byte, a crash, a needless failure or growth."
        })
final class SoakCommand implements Callable<Integer> {
    private static final List<String> DEVICES = List.of("shm", "tcp");

    @Option(names = "--time", description = "How long; every fault is dealt at least once. Default: 1m.")
    private String time = "1m";

    @Option(names = "--seed", description = "Fixes the faults and the payloads, but not the timing. Default: random.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--provider", split = ",", paramLabel = "NAME", description = "Default: all.")
    private @Nullable List<String> providers;

    @Option(names = "--device", split = ",", paramLabel = "NAME", description = "Default: shm,tcp.")
    private @Nullable List<String> devices;

    @Option(
            names = "--cpu",
            paramLabel = "PERCENT",
            description = "Rest between rounds, to use this much of one core on average. Default: no rest.")
    private int cpu = Integer.MAX_VALUE;

    @Option(
            names = "--patience",
            paramLabel = "TIME",
            description = "What counts as a hang, in time in which the processes could run. Default: 1m.")
    private String patience = "1m";

    @Option(names = "--role", hidden = true)
    private @Nullable String role;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new UsageException("this command needs Linux");
        }
        if (role != null) {
            Soak.runWorker(role, () -> System.exit(new CommandLine(new MpxydCommand()).execute()));
        } else if (cpu < 1) {
            throw new UsageException("--cpu must be at least 1, not " + cpu);
        } else {
            Soak.run(
                    new Soak.Options(pairs(), seed, Units.parseTime(time), Units.parseTime(patience), cpu),
                    (options, name) -> ChildCommand.commandLine(options, List.of("soak", "--role", name)));
        }
        return ExitCode.OK;
    }

    private List<String> pairs() {
        List<String> allProviders =
                FabricProvider.installed().stream().map(FabricProvider::name).toList();
        List<String> allDevices = DeviceProvider.installed().stream()
                .map(DeviceProvider::name)
                .filter(DEVICES::contains)
                .toList();
        List<String> chosenDevices = choose("device", devices, allDevices);
        return choose("provider", providers, allProviders).stream()
                .flatMap(provider -> chosenDevices.stream().map(device -> provider + "+" + device))
                .toList();
    }

    private static List<String> choose(String what, @Nullable List<String> named, List<String> all) {
        List<String> chosen = named == null ? all : named.stream().distinct().toList();
        if (chosen.isEmpty() || !all.containsAll(chosen)) {
            throw new UsageException("cannot soak the " + what + "s " + chosen + "; choose from " + all);
        }
        return chosen;
    }
}
