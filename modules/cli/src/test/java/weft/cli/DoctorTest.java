package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Finding;
import weft.device.Host;
import weft.device.Settings;
import weft.tool.text.UsageException;

class DoctorTest {
    private record Ailing(List<Finding> findings, String refusal) implements DeviceProvider {
        @Override
        public String name() {
            return "ailing";
        }

        @Override
        public int rank() {
            return 0;
        }

        @Override
        public List<Finding> diagnose(Settings settings) {
            return findings;
        }

        @Override
        public Device open(Host host, Settings settings) throws DeviceException {
            throw new DeviceException(Fault.UNAVAILABLE, refusal);
        }
    }

    @Test
    void aFatalFindingIsNotRepeatedByTryingTheDevice() {
        assertThat(report(new Ailing(List.of(new Finding(true, "no cable", "plug it in")), "no cable")))
                .containsExactly("ailing: not usable", "  problem: no cable", "      fix: plug it in");
    }

    @Test
    void aDeviceThatFindsNothingFatalIsStillTried() {
        assertThat(report(new Ailing(List.of(new Finding(false, "dusty\n", "dust it")), "cannot open: stuck; push")))
                .containsExactly(
                        "ailing: not usable",
                        "  warning: dusty\\u000a",
                        "      fix: dust it",
                        "  problem: cannot open: stuck",
                        "      fix: push");
    }

    @Test
    void theDoctorNeverRefersToItself() {
        assertThat(report(new Ailing(List.of(), "stuck; see 'weft doctor'")))
                .noneMatch(line -> line.contains("doctor"));
    }

    @ParameterizedTest
    @CsvSource({"--device, nonesuch, no device is named nonesuch", "--address, a.b, takes an IP address"})
    void wrongUsageIsNamed(String option, String value, String message) {
        assertThatThrownBy(CommandLine.populateCommand(new DoctorCommand(), option, value)::call)
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message);
    }

    private static List<String> report(DeviceProvider device) {
        var text = new ByteArrayOutputStream();
        DoctorCommand.DeviceDiagnosis examination =
                DoctorCommand.DeviceDiagnosis.of(device, Settings.of(Map.of()), InetAddress.getLoopbackAddress());
        DoctorCommand.print(examination, new PrintStream(text, true, UTF_8));
        return text.toString(UTF_8).lines().toList();
    }
}
