package weft.cli;

import static weft.tool.text.Json.object;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Finding;
import weft.device.Host;
import weft.device.Limits;
import weft.device.Setting;
import weft.device.Settings;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.UnknownSettings;
import weft.sockets.route.SocketSettings;
import weft.tool.text.Json;
import weft.tool.text.Text;
import weft.tool.text.TextTable;
import weft.tool.text.Units;

@Command(
        name = "info",
        description = "Shows providers, devices, their capabilities and limits, and the settings in effect.")
final class InfoCommand implements Callable<Integer> {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    private record SettingInEffect(String name, String value, String origin, String help) {}

    @Override
    public Integer call() {
        return print(json);
    }

    static int print(boolean json) {
        Settings settings = Settings.of(Map.of());
        List<FabricProvider> providers = FabricProvider.installed();
        List<SettingInEffect> inEffect = inEffect(providers, settings);
        List<DeviceReport> devices = DeviceProvider.installed().stream()
                .map(device -> DeviceReport.of(device, settings))
                .toList();
        List<Finding> unknown = UnknownSettings.find(SocketSettings.ALL);
        if (json) {
            System.out.println(Json.of(object(
                    "providers",
                    providers.stream().map(InfoCommand::fields).toList(),
                    "devices",
                    devices.stream().map(InfoCommand::fields).toList(),
                    "settings",
                    inEffect.stream().map(InfoCommand::fields).toList(),
                    "unknown_settings",
                    unknown.stream().map(DoctorCommand::fields).toList())));
        } else {
            printProviders(providers);
            System.out.println();
            printDevices(devices);
            System.out.println();
            printSettings(inEffect);
            if (!unknown.isEmpty()) {
                System.out.println();
                DoctorCommand.printUnknownSettings(unknown);
            }
        }
        return ExitCode.OK;
    }

    private static List<SettingInEffect> inEffect(List<FabricProvider> providers, Settings settings) {
        var known = new ArrayList<Setting<?>>(List.of(Settings.CONFIG_DIRECTORY));
        providers.forEach(provider -> known.addAll(provider.settings()));
        DeviceProvider.installed().forEach(device -> known.addAll(device.settings()));
        known.addAll(SocketSettings.ALL);
        // A map, since hashing records or chaining comparators would make the JVM generate classes at start-up.
        var byName = new TreeMap<String, SettingInEffect>(InfoCommand::generalFirst);
        for (Setting<?> setting : known) {
            Settings.Value<?> value = settings.describe(setting);
            byName.putIfAbsent(
                    setting.name(), new SettingInEffect(setting.name(), value.text(), value.origin(), setting.help()));
        }
        return List.copyOf(byName.values());
    }

    private static int generalFirst(String a, String b) {
        int byScope = Boolean.compare(a.contains("."), b.contains("."));
        return byScope != 0 ? byScope : a.compareTo(b);
    }

    private static void printProviders(List<FabricProvider> providers) {
        var table = new TextTable("provider", "own kind", "largest message", "private data", "capabilities");
        for (FabricProvider provider : providers) {
            table.add(
                    provider.name(),
                    Text.of(provider.ownKind()),
                    Units.exactSize(provider.limits().message()),
                    Units.exactSize(provider.limits().privateData()),
                    Text.of(provider.capabilities()));
        }
        table.print(System.out);
    }

    private static void printDevices(List<DeviceReport> devices) {
        var table = new TextTable("device", "usable", "limits, or why not");
        for (DeviceReport device : devices) {
            Limits limits = device.limits();
            table.add(
                    device.name(),
                    limits == null ? "no" : device.automatic() ? "yes" : "when named",
                    limits == null
                            ? String.valueOf(device.reason())
                            : "queue depth %s, datagram %s, inline %s%s"
                                    .formatted(
                                            limits.queueDepth(),
                                            Units.exactSize(limits.mtu()),
                                            Units.exactSize(limits.inline()),
                                            limits.atomics() ? ", atomics" : ""));
        }
        table.print(System.out);
    }

    private static void printSettings(List<SettingInEffect> settings) {
        var table = new TextTable("setting", "value", "from", "meaning");
        settings.forEach(setting -> table.add(setting.name(), setting.value(), setting.origin(), setting.help()));
        table.print(System.out);
    }

    private static Map<String, Object> fields(FabricProvider provider) {
        return object(
                "name", provider.name(),
                "own_kind", provider.ownKind(),
                "capabilities", provider.capabilities().stream().sorted().toList(),
                "limits",
                        object(
                                "message",
                                provider.limits().message(),
                                "private_data",
                                provider.limits().privateData()));
    }

    private static Map<String, Object> fields(DeviceReport device) {
        Limits limits = device.limits();
        Map<String, Object> fields =
                object("name", device.name(), "usable", limits != null, "automatic", device.automatic());
        if (limits == null) {
            fields.put("reason", String.valueOf(device.reason()));
        } else {
            fields.put(
                    "limits",
                    object(
                            "queue_depth",
                            limits.queueDepth(),
                            "datagram",
                            limits.mtu(),
                            "inline",
                            limits.inline(),
                            "atomics",
                            limits.atomics()));
        }
        return fields;
    }

    private static Map<String, Object> fields(SettingInEffect setting) {
        return object(
                "name", setting.name(), "value", setting.value(), "origin", setting.origin(), "help", setting.help());
    }

    /** The limits of a device's default adapter, or the reason why the device did not open. */
    private record DeviceReport(
            String name,
            boolean automatic,
            @Nullable Limits limits,
            @Nullable String reason) {
        static DeviceReport of(DeviceProvider provider, Settings settings) {
            boolean automatic = provider.rank() >= 0;
            try (Host host = provider.openHost(settings);
                    Device device = provider.open(host, settings)) {
                Limits limits =
                        device.adapter(new InetSocketAddress(0).getAddress()).limits();
                return new DeviceReport(provider.name(), automatic, limits, null);
            } catch (DeviceException e) {
                return new DeviceReport(provider.name(), automatic, null, Text.reason(e));
            }
        }
    }
}
