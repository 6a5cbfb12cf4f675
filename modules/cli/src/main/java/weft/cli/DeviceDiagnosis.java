package weft.cli;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Finding;
import weft.device.Host;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.tool.text.Text;

/** What a device says is wrong with this machine, and what trying it showed. */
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
