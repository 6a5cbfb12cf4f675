package weft.cli.mpxyd;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.spi.UnknownSettings;
import weft.fabric.stat.Stat;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.MpxySettings;
import weft.provider.mpxy.service.Service;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

/** The daemon's process: reads its configuration, opens its log and runs until a signal. */
final class Mpxyd {
    private final Settings settings;
    private final Config config;

    Mpxyd(Settings settings, @Nullable Path named) {
        this.settings = settings;
        Path file =
                named != null ? named : settings.get(Settings.CONFIG_DIRECTORY).resolve("mpxyd.conf");
        try {
            this.config = named != null || Files.exists(file) ? Config.read(file) : Config.DEFAULTS;
        } catch (IOException e) {
            throw new UsageException("cannot read " + file + ": " + Text.reason(e));
        }
        config.remarks().forEach(remark -> System.err.println(Text.printable(remark)));
    }

    void check() {
        System.out.println("# mpxy.socket " + settings.get(MpxySettings.SOCKET));
        System.out.println("# mpxy.polling_time " + settings.get(MpxySettings.POLLING_TIME));
        config.lines().forEach(line -> System.out.println(Text.printable(line)));
    }

    void run() throws IOException, InterruptedException {
        UnknownSettings.warn(List.of());
        PrintStream log = openLog();
        List<DeviceProvider> devices = DeviceProvider.installed().stream()
                .filter(device -> device.rank() >= 0)
                .toList();
        Service service = Service.start(
                devices,
                settings,
                config,
                line -> log.println(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + Text.printable(line)));
        Stat.publish("mpxyd", service::lists);
        Stat.publish("mpxyd_counters", () -> counters(service));
        // A service normally ends by a signal, so the exit status is then 0.
        Thread onSignal = new Thread(() -> {
            service.close();
            Runtime.getRuntime().halt(0);
        });
        Runtime.getRuntime().addShutdownHook(onSignal);
        System.err.println(Text.LISTENING_ON + settings.get(MpxySettings.SOCKET));
        try {
            service.await();
        } catch (IOException e) {
            Runtime.getRuntime().removeShutdownHook(onSignal);
            service.close();
            throw e;
        }
    }

    private static List<Map<String, ?>> counters(Service service) {
        List<Map<String, ?>> rows = new ArrayList<>();
        service.counters().forEach((name, value) -> rows.add(new TreeMap<>(Map.of("name", name, "value", value))));
        return rows;
    }

    private PrintStream openLog() {
        String name = config.logFile();
        try {
            return switch (name) {
                case "stdout" -> System.out;
                case "stderr" -> System.err;
                default -> new PrintStream(new FileOutputStream(name, true), true, StandardCharsets.UTF_8);
            };
        } catch (IOException e) {
            System.err.println(
                    Text.printable("warning: logging here, since log_file cannot be written: " + e.getMessage()));
            return System.err;
        }
    }
}
