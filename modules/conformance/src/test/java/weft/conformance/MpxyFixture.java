package weft.conformance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import weft.device.Feature;
import weft.device.Settings;
import weft.fabric.Fabric;
import weft.fabric.spi.FabricContext;
import weft.provider.mpxy.MpxyProvider;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.daemon.SimulatedDaemon;
import weft.provider.mpxy.service.Service;

/** Gives each side a daemon of its own. Seeds get small queues and segments, so that posts stall and are cut. */
public final class MpxyFixture implements ProviderFixture {
    private static final String CONFIG = "mpxyd.conf";
    // A child process inherits this, so the sockets of a killed one are removed too.
    private static final String DIRECTORY = "weft.conformance.mpxy_directory";
    private static final Settings PROCESS = Settings.of(Map.of());
    private static final AtomicInteger DAEMONS = new AtomicInteger();

    @Override
    public String provider() {
        return "mpxy";
    }

    @Override
    public Set<Feature> needs() {
        return Set.of(Feature.EXCHANGED_ADDRESSES, Feature.DATAGRAMS);
    }

    @Override
    public boolean reportsOversizedMessages() {
        return true;
    }

    @Override
    public Map<String, String> settings(RandomGenerator random) {
        return Map.of(
                CONFIG,
                String.join(
                        "\n",
                        "mcm_depth " + random.nextInt(16, 24),
                        "mcm_req_timeout_ms " + random.nextInt(20, 200),
                        "mcm_rep_timeout_ms " + random.nextInt(1, 100),
                        "buffer_segment_size " + (1024 << random.nextInt(8)),
                        "buffer_inline_threshold " + random.nextInt(257),
                        "proxy_tx_depth " + (2 << random.nextInt(6)),
                        "proxy_rx_depth " + (2 << random.nextInt(6)),
                        "mcm_wr_max " + random.nextInt(1, 12),
                        "mcm_rw_signal_rate " + random.nextInt(1, 8),
                        "mcm_rr_signal_rate " + random.nextInt(1, 8),
                        "mcm_rr_max_pending " + random.nextInt(1, 8)));
    }

    @Override
    public Fabric open(Site site) throws IOException {
        String text = site.settings().getOrDefault(CONFIG, "");
        Settings settings = PROCESS.with(site.settings());
        if (site.machine() == null) {
            String name = ProcessHandle.current().pid() + "-" + DAEMONS.incrementAndGet();
            Map<String, String> socket =
                    Map.of("mpxy.socket", directory().resolve(name).toString());
            site.closeAfterwards(
                    Service.start(List.of(site.device()), settings.with(socket), Config.DEFAULTS, System.err::println));
            return site.open(socket);
        }

        SimulatedDaemon daemon = new SimulatedDaemon(site.device(), settings, Config.parse(CONFIG, text), _ -> {});
        FabricContext context = new FabricContext(List.of(site.device()), true, settings);
        return new MpxyProvider().open(context, daemon.connect(), daemon::close);
    }

    private static synchronized Path directory() throws IOException {
        if (System.getProperty(DIRECTORY) == null) {
            Path made = Files.createTempDirectory("weft-mpxy");
            System.setProperty(DIRECTORY, made.toString());
            Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(made)));
        }
        return Path.of(System.getProperty(DIRECTORY));
    }

    private static void remove(Path directory) {
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
            Files.delete(directory);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
