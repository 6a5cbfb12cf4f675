package weft.cli.perf;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.mpxyd.PrivateDaemon;
import weft.cli.peer.ChildCommand;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.cli.peer.LocalAddress;
import weft.cli.peer.TlsOptions;
import weft.cli.perf.traffic.PerfPlan;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.ConnectionOptions;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.spi.FabricProvider;
import weft.tool.measure.Meter.Timing;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

@Command(
        name = "perf",
        description = {
            "Measures latency, bandwidth, message rate and connection rate between two processes.",
            "With no address it starts the second process itself, and for mpxy a daemon."
        })
public final class PerfCommand implements Callable<Integer> {

    @Mixin
    private TestOptions tests = new TestOptions();

    @Option(
            names = "--provider",
            paramLabel = "NAME",
            description = "Default: the first that can run the test; see weft info.")
    private @Nullable String provider;

    @Option(names = "--device", paramLabel = "NAME", description = "Default: the best that reaches the peer.")
    private @Nullable String device;

    @Option(names = "--json", description = "Print one JSON object for each test.")
    private boolean json;

    @Option(names = "--chart", paramLabel = "FILE.svg", description = "Also draw the results, a chart for each test.")
    private @Nullable Path chart;

    @Option(
            names = {"-l", "--listen"},
            paramLabel = "ADDRESS",
            description = "Serve one client, which chooses the tests.")
    private @Nullable String listen;

    @Option(names = "--connect", paramLabel = "ADDRESS", description = "Measure against a listener.")
    private @Nullable String connect;

    @Mixin
    private TlsOptions tls = new TlsOptions();

    @Option(names = "--child", hidden = true)
    private boolean child;

    private boolean printedHeading;

    @Override
    public Integer call() throws IOException {
        if (listen != null && connect != null) {
            throw new UsageException("give --listen or --connect, not both");
        }
        if (chart != null) {
            if (listen != null) {
                throw new UsageException("a listener has no results; give --chart to the side that connects");
            }
            SweepChart.checkWritable(chart);
        }
        Timing timing = tests.timing();
        if (listen != null) {
            serve(address(listen));
        } else if (connect != null) {
            Address remote = address(connect);
            List<PerfPlan> plans = plansFor(remote);
            ConnectionOptions options = tls.connecting();
            try (Fabric fabric = Fabric.open(remote)) {
                measure(fabric, remote, options, plans, timing);
            }
        } else {
            measureWithOwnPeer(timing);
        }
        return ExitCode.OK;
    }

    private void serve(Address local) throws IOException {
        if (child) {
            ChildCommand.exitWithParent();
        }
        ConnectionOptions options = tls.listening();
        try (Fabric fabric = Fabric.open(local);
                CommandLink link = CommandLink.accept(fabric, local, options)) {
            // A child ends with its parent, so it can wait however long the parent pauses.
            new PerfResponder(fabric, child ? PerfProtocol.open(link, CommandLink.FOR_EVER) : PerfProtocol.open(link))
                    .serve();
        }
    }

    private void measureWithOwnPeer(Timing timing) throws IOException {
        var local = new Address(
                provider != null ? provider : firstProviderWith(tests.needs()), device, LocalAddress.on(device), 0);
        List<PerfPlan> plans = plansFor(local);
        ConnectionOptions options = tls.connecting();
        var arguments = new ArrayList<>(List.of("perf", "--child", "--listen", local.toString()));
        arguments.addAll(tls.listenerArguments());
        try (var _ = PrivateDaemon.startFor(local);
                var peer = ChildCommand.start(arguments.toArray(String[]::new));
                Fabric fabric = Fabric.open(local)) {
            measure(fabric, Address.parse(peer.awaitListening()), options, plans, timing);
        }
    }

    private void measure(Fabric fabric, Address remote, ConnectionOptions options, List<PerfPlan> plans, Timing timing)
            throws IOException {
        var results = new ArrayList<PerfResult>();
        try (CommandLink link = CommandLink.connect(fabric, remote, options)) {
            Dialogue dialogue = PerfProtocol.open(link);
            dialogue.send(plans.size());
            for (PerfPlan plan : plans) {
                PerfInitiator.run(plan, timing, fabric, dialogue, result -> {
                    print(result);
                    if (chart != null) {
                        results.add(result);
                    }
                });
            }
            link.finish();
        }
        if (chart != null) {
            SweepChart.write(chart, results);
        }
    }

    private void print(PerfResult result) throws IOException {
        if (!json && !printedHeading) {
            printedHeading = true;
            System.out.println(PerfResult.heading());
        }
        System.out.println(json ? result.json() : result.row());
        if (System.out.checkError()) {
            throw new IOException("cannot write to standard output");
        }
    }

    /** Checks every test before the first one runs. */
    private List<PerfPlan> plansFor(Address address) {
        List<FabricProvider> installed = FabricProvider.installed();
        FabricProvider chosen = installed.stream()
                .filter(candidate -> candidate.name().equals(address.provider()))
                .findFirst()
                .orElseThrow(
                        () -> new UsageException("there is no provider named " + address.provider() + "; choose one of "
                                + installed.stream().map(FabricProvider::name).collect(Collectors.joining(", "))));
        List<PerfPlan> plans = tests.plans(tls.isEnabled() ? EndpointKind.STREAM : chosen.ownKind(), tls.isEnabled());
        if (tls.isEnabled()) {
            plans.forEach(PerfPlan::checkEncryptable);
        }
        plans.forEach(plan -> plan.checkAgainst(chosen.name(), chosen.capabilities(), chosen.limits()));
        return plans;
    }

    private static String firstProviderWith(List<Capability> needs) {
        return FabricProvider.installed().stream()
                .filter(candidate -> candidate.capabilities().containsAll(needs))
                .map(FabricProvider::name)
                .findFirst()
                .orElseThrow(() -> new UsageException(
                        needs.isEmpty() ? "no provider is installed" : "no installed provider has " + Text.of(needs)));
    }

    /** Reads an address, to which {@code --device} may add a device. */
    private Address address(String text) {
        Address address = Address.parse(text);
        if (provider != null && !provider.equals(address.provider())) {
            throw new UsageException("--provider " + provider + " contradicts the address " + address);
        }
        if (device != null && address.device() != null && !device.equals(address.device())) {
            throw new UsageException("--device " + device + " contradicts the address " + address);
        }
        return device == null ? address : address.withDevice(device);
    }
}
