package weft.cli;

import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
import weft.device.ProtectionDomain;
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
        List<DeviceDiagnosis> diagnoses = chosen().stream()
                .map(provider -> DeviceDiagnosis.of(provider, settings, local))
                .toList();
        List<Finding> unknownSettings = UnknownSettings.find(SocketSettings.ALL);
        for (DeviceDiagnosis diagnosis : diagnoses) {
            if (json) {
                System.out.println(Json.of(fields(diagnosis, unknownSettings)));
            } else {
                print(diagnosis, System.out);
            }
        }
        if (!json && !unknownSettings.isEmpty()) {
            printUnknownSettings(unknownSettings);
        }
        return diagnoses.stream().anyMatch(DeviceDiagnosis::usable) ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    static void print(DeviceDiagnosis diagnosis, PrintStream out) {
        out.println(diagnosis.device() + ": " + (diagnosis.usable() ? "usable" : "not usable"));
        print(diagnosis.findings(), out);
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
    private static Map<String, Object> fields(DeviceDiagnosis diagnosis, List<Finding> unknownSettings) {
        var findings = new ArrayList<>(diagnosis.findings());
        findings.addAll(unknownSettings);
        return Json.object(
                "device",
                diagnosis.device(),
                "usable",
                diagnosis.usable(),
                "findings",
                findings.stream().map(DoctorCommand::fields).toList());
    }

    static Map<String, Object> fields(Finding finding) {
        return Json.object("fatal", finding.fatal(), "fix", finding.fix(), "problem", finding.problem());
    }

    /** The problems that a device reports on this machine, and any failure to allocate memory on it. */
    record DeviceDiagnosis(String device, List<Finding> findings) {
        static DeviceDiagnosis of(DeviceProvider provider, Settings settings, InetAddress local) {
            var findings = new ArrayList<>(provider.diagnose(settings));
            if (findings.stream().noneMatch(Finding::fatal)) {
                try (Host host = provider.openHost(settings);
                        Device device = provider.open(host, settings);
                        ProtectionDomain domain = device.adapter(local).createDomain()) {
                    domain.allocate(4096, Set.of()).close();
                } catch (DeviceException e) {
                    findings.add(findingOf(e));
                }
            }
            return new DeviceDiagnosis(provider.name(), List.copyOf(findings));
        }

        boolean usable() {
            return findings.stream().noneMatch(Finding::fatal);
        }

        /** A device's error ends in its remedy, after a semicolon. */
        private static Finding findingOf(DeviceException failure) {
            String[] parts = Text.reason(failure).split("; ", 2);
            boolean hasRemedy = parts.length == 2 && !parts[1].contains("weft doctor");
            return new Finding(
                    true, parts[0], hasRemedy ? parts[1] : "none is known; look in the kernel's log with 'dmesg'");
        }
    }
}
