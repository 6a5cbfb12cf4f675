package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import weft.device.Finding;
import weft.fabric.Address;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.spi.UnknownSettings;

/** Settings that are misspelt or out of place, with every provider and device installed. */
class SettingNamesTest {
    private static final Address SHM = Address.parse("rsocket+shm://127.0.0.1:0");
    private static final String MISSPELT = "export WEFT_POLING_TIME=5 WEFT_SOCKETS_INCLUD=all WEFT_COMMAND=x";

    @Test
    void aFabricRefusesWhatNothingInItReads() {
        refuses(Fabric.builder(), "poling_time", "nearest that applies is polling_time");
        refuses(Fabric.builder().address(SHM), "keepalive", "nearest that applies is rsocket.keepalive");
        refuses(Fabric.builder().address(SHM), "o2ib.keepalive", "does not use; the nearest that applies is rsocket.k");
        refuses(Fabric.builder().address(SHM), "tcp.crc", "does not use");
    }

    private static void refuses(FabricBuilder builder, String name, String complaint) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.set(name, "1").open().close())
                .withMessageContainingAll(name, complaint);
    }

    @Test
    void aFabricTakesTheGeneralSettingsAndThoseOfWhatItCouldChoose() throws Exception {
        FabricBuilder named = Fabric.builder().address(SHM).set("polling_time", "1");
        try (Fabric one = named.set("config_dir", "/nowhere").open();
                Fabric any = Fabric.builder()
                        .set("scm.handshakes", "9")
                        .set("tcp.crc", "on")
                        .open()) {
            assertThat(one.devices()).containsExactly("shm");
            assertThat(any.devices()).contains("tcp");
        }
    }

    @Test
    void aListenerRefusesTheSettingsOfDevicesAndOtherProviders() throws Exception {
        EndpointOptions stream = EndpointOptions.of(EndpointKind.STREAM);
        try (Fabric fabric = Fabric.open(SHM)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> fabric.connections().listen(SHM, stream.withSetting("shm.handshake_time", "1s")))
                    .withMessageContaining("give it to the fabric");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> fabric.connections().listen(SHM, stream.withSetting("o2ib.timeout", "1s")))
                    .withMessageContaining("does not use");
        }
    }

    @Test
    void aPropertyIsJudgedUnlessItsModuleIsAbsentOrAToolReadsIt() {
        List<String> names = List.of("weft.shm_directory", "weft.sockets.include", "weft.conformance.unheard_of");
        try {
            names.forEach(name -> System.setProperty(name, "x"));
            assertThat(UnknownSettings.find(List.of()))
                    .containsExactly(new Finding(
                            false,
                            "-Dweft.shm_directory names no setting, and is ignored",
                            "correct or remove it; the nearest is -Dweft.shm.directory"));
        } finally {
            names.forEach(System::clearProperty);
        }
    }

    @Test
    void infoAndDoctorShowMisspeltVariables() throws Exception {
        try (Run info = Run.after(MISSPELT, "info");
                Run infoJson = Run.after(MISSPELT, "info", "--json");
                Run doctor = Run.after(MISSPELT, "doctor");
                Run doctorJson = Run.after(MISSPELT, "doctor", "--json")) {
            for (Run run : List.of(info, infoJson, doctor, doctorJson)) {
                assertThat(run.output())
                        .contains("WEFT_POLING_TIME names no setting", "nearest is WEFT_POLLING_TIME")
                        .contains("nearest is WEFT_SOCKETS_INCLUDE")
                        .doesNotContain("WEFT_COMMAND");
                run.assertSucceeds();
            }
        }
    }

    @Test
    void openingFabricsWarnsOnce() throws Exception {
        PrintStream original = System.err;
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        try {
            System.setProperty("weft.send_dept", "1");
            System.setErr(new PrintStream(said, true, UTF_8));
            Fabric.open(SHM).close();
            Fabric.open(SHM).close();
        } finally {
            System.setErr(original);
            System.clearProperty("weft.send_dept");
        }
        assertThat(said.toString(UTF_8))
                .containsOnlyOnce("-Dweft.send_dept names")
                .contains("-Dweft.send_depth");
    }
}
