package weft.cli;

import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import weft.device.DeviceProvider;
import weft.device.Finding;
import weft.device.Settings;
import weft.fabric.spi.UnknownSettings;
import weft.sockets.route.SocketSettings;
import weft.tool.text.Json;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

@Command(
        name = "doctor",
        description = {
            "Says why a device is unusable here, and how to fix it.",
            "Exits with 1 if none of the devices examined is usable."
        })
final class DoctorCommand implements Callable<Integer> {
    @Option(names = "--device", paramLabel = "NAME", description = "Examine only this device.")
    private @Nullable String device;

    @Option(
            names = "--address",
            paramLabel = "IP",
            description = "Also check that the device can use this local address.")
    private @Nullable String address;

    @Option(names = "--json", description = "Print one JSON object for each device.")
    private boolean json;

    @Override
    public Integer call() {
        Settings settings = Settings.of(Map.of());
        InetAddress local = local();
        List<DeviceDiagnosis> examinations = chosen().stream()
                .map(provider -> DeviceDiagnosis.of(provider, settings, local))
                .toList();
        List<Finding> unknownSettings = UnknownSettings.find(SocketSettings.ALL);
        for (DeviceDiagnosis examination : examinations) {
            if (json) {
                System.out.println(Json.of(fields(examination, unknownSettings)));
            } else {
                print(examination, System.out);
            }
        }
        if (!json && !unknownSettings.isEmpty()) {
            printUnknownSettings(unknownSettings);
        }
        return examinations.stream().anyMatch(DeviceDiagnosis::usable) ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    static void print(DeviceDiagnosis examination, PrintStream out) {
        out.println(examination.device() + ": " + (examination.usable() ? "usable" : "not usable"));
        print(examination.findings(), out);
    }

    static void printUnknownSettings(List<Finding> findings) {
        System.out.println("unknown settings:");
        print(findings, System.out);
    }

    private static void print(List<Finding> findings, PrintStream out) {
        for (Finding finding : findings) {
            out.println((finding.fatal() ? "  problem: " : "  warning: ") + Text.printable(finding.problem()));
            out.println("      fix: " + Text.printable(finding.fix()));
        }
    }

    private List<DeviceProvider> chosen() {
        List<DeviceProvider> installed = DeviceProvider.installed();
        List<DeviceProvider> chosen = installed.stream()
                .filter(provider ->
                        device == null ? provider.rank() >= 0 : provider.name().equals(device))
                .toList();
        if (device != null && chosen.isEmpty()) {
            throw new UsageException("no device is named " + device + "; installed: "
                    + String.join(
                            ", ", installed.stream().map(DeviceProvider::name).toList()));
        }
        return chosen;
    }

    private InetAddress local() {
        try {
            return address == null ? new InetSocketAddress(0).getAddress() : InetAddress.ofLiteral(address);
        } catch (IllegalArgumentException _) {
            throw new UsageException("--address takes an IP address, not " + address);
        }
    }

    /** Every object is about a device, so each repeats the unknown settings among its findings. */
    private static Map<String, Object> fields(DeviceDiagnosis examination, List<Finding> unknownSettings) {
        var findings = new ArrayList<>(examination.findings());
        findings.addAll(unknownSettings);
        var fields = new LinkedHashMap<String, Object>();
        fields.put("device", examination.device());
        fields.put("usable", examination.usable());
        fields.put("findings", findings.stream().map(DoctorCommand::fields).toList());
        return fields;
    }

    static Map<String, Object> fields(Finding finding) {
        return new TreeMap<>(Map.of("fatal", finding.fatal(), "problem", finding.problem(), "fix", finding.fix()));
    }
}
