package weft.tool.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @Test
    void readsSizesListsAndRanges() {
        assertThat(Units.parseSizes("64,4k, 1MiB,2 KB,1g")).containsExactly(64, 4096, 1 << 20, 2048, 1 << 30);
        assertThat(Units.parseSizes("1k..5k")).containsExactly(1024, 2048, 4096, 5120);
        assertThat(Units.parseSizes("512M-1G")).containsExactly(1 << 29, 1 << 30);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "-1", "2g", "9999999999g", "4q", "1.5k", "64,", "4k..64", "1..2..3"})
    void refusesBadSizes(String text) {
        assertThatThrownBy(() -> Units.parseSizes(text)).isInstanceOf(UsageException.class);
    }

    @Test
    void readsTimes() {
        assertThat(Units.parseTime("0.5s")).isEqualTo(Duration.ofMillis(500));
        assertThat(Units.parseTime("20ms")).isEqualTo(Duration.ofMillis(20));
        assertThat(Units.parseTime("3")).isEqualTo(Duration.ofSeconds(3));
        assertThatThrownBy(() -> Units.parseTime("0s")).isInstanceOf(UsageException.class);
    }

    @Test
    void writesSizes() {
        assertThat(Units.exactSize(65536)).isEqualTo("64 KiB");
        assertThat(Units.exactSize(1025)).isEqualTo("1025 B");
        assertThat(Units.roundSize(0)).isEqualTo("0 B");
        assertThat(Units.roundSize(3 << 19)).isEqualTo("1.5 MiB");
    }
}
