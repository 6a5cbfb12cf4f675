package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.Settings;

/** librdmacm's configuration files. */
class TraditionalFilesTest {
    @TempDir
    Path etc;

    @ParameterizedTest
    @CsvSource({"0, 0", "500, 500", "'500\r\n', 500", "'\uFEFF 25 # tuned\n', 25", "soon, 250", "-1, 250", "'', 250"})
    void pollingTimeComesFromItsFile(String contents, int micros) throws IOException {
        Files.writeString(Files.createDirectories(etc.resolve("rdma/rsocket")).resolve("polling_time"), contents);
        assertThat(settings().get(RsocketSettings.POLLING_TIME)).isEqualTo(micros);
    }

    @Test
    void withoutTheFileItIsTheDefault() {
        assertThat(settings().describe(RsocketSettings.POLLING_TIME))
                .isEqualTo(new Settings.Value<>(250, "250", "default"));
    }

    private Settings settings() {
        return Settings.of(Map.of("config_dir", etc.toString()));
    }
}
