package weft.provider.mpxy.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
    @ParameterizedTest
    @CsvSource({"0,0,0", "256,256,0", "257,256,1", "4096,256,1"})
    void anInlineThresholdAboveTheMaximumIsLoweredWithAWarning(int given, int inEffect, int warnings) {
        Config config = Config.parse("f", "buffer_inline_threshold " + given);
        assertThat(config.get(Option.BUFFER_INLINE_THRESHOLD)).isEqualTo(inEffect);
        assertThat(config.remarks()).hasSize(warnings).allMatch(it -> it.matches("warning: f:1: .*lowered to 256"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "buffer_inline_threshold -1",
                "buffer_inline_threshold abc",
                "mcm_depth",
                "mcm_depth # 5",
                "mcm_depth 0",
                "mcm_depth 99999999999",
                "mcm_depth 0x10",
                "mcm_counters 2",
                "log_file",
                "mcm_affinity",
                "mcm_affinity abc",
                "mcm_depth=5",
                "mcm_depth = 5",
                "mcm_depth 1 000"
            })
    void aBadValueIsAnErrorWithFileAndLine(String line) {
        assertThatThrownBy(() -> Config.parse("my.conf", "# first\r\n\r\n" + line))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("my.conf:3: " + line.split("[ =]", 2)[0]);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void filesAreReadAsPeopleAndEditorsWriteThem(String encoding, @TempDir Path directory) throws IOException {
        String text = "\uFEFFMCM_Depth\t7\r\n  # comment\r\nlog_level 0x42 # bits\rproxy_tx_depth 1\n"
                + " proxy_tx_depth\u00a0100 entries\nlog_file /var/log/a#b\nbuffer_segment_size 5000";
        Config config = Config.read(Files.writeString(directory.resolve("f"), text, Charset.forName(encoding)));
        assertThat(config.remarks()).isEmpty();
        assertThat(config.lines())
                .contains(
                        "mcm_depth 7",
                        "log_level 66",
                        "proxy_tx_depth 128",
                        "log_file /var/log/a#b",
                        "buffer_segment_size 8192");
        assertThat(Config.parse("again", String.join("\n", config.lines())).lines())
                .isEqualTo(config.lines());
    }

    @Test
    void optionsWithoutMeaningGetANoticeAndUnknownOnesAWarning() {
        assertThat(Config.parse("f", "buffer_pool_shared 1\nlock_file /var/run/mpxyd.pid\nmcm_dept 5")
                        .remarks())
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("notice: f:1: buffer_pool_shared"),
                        second -> assertThat(second).startsWith("notice: f:2: lock_file"),
                        third -> assertThat(third).startsWith("warning: f:3: the option 'mcm_dept' is unknown"));
    }
}
