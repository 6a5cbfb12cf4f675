package weft.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Address;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

class MpxydTest {
    @Test
    void itIsListedRefusesASecondDaemonAndEndsCleanlyOnSigterm(@TempDir Path directory) throws Exception {
        Path socket = directory.resolve("s");
        try (Run daemon = Run.weft("mpxyd", "--socket", socket)) {
            assertThat(daemon.listeningAddress()).isEqualTo(socket.toString());
            try (Fabric client = Fabric.builder()
                    .provider("mpxy")
                    .set("mpxy.socket", socket.toString())
                    .open()) {
                Listener listener = client.connections()
                        .listen(Address.parse("mpxy://127.0.0.1:0"), EndpointOptions.of(EndpointKind.STREAM));
                try (Run second = Run.weft("mpxyd", "--socket", socket);
                        Run stat = Run.weft("stat", daemon.process.pid())) {
                    second.assertFails(1, "another daemon serves it");
                    assertThat(stat.output())
                            .contains(
                                    "LISTEN", "127.0.0.1:" + listener.address().port(), "IA_OPEN");
                }
                daemon.process.toHandle().destroy();
                daemon.assertSucceeds();
                assertThatThrownBy(() -> listener.await(Duration.ofSeconds(30))).isInstanceOf(FabricException.class);
            }
        }
        assertThat(directory).isEmptyDirectory();
        assertThatThrownBy(() -> Fabric.builder()
                        .provider("mpxy")
                        .set("mpxy.socket", socket.toString())
                        .open())
                .hasMessageContaining("weft mpxyd --socket " + socket);
    }
}
