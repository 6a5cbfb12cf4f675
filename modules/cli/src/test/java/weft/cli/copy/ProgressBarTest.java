package weft.cli.copy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProgressBarTest {
    @Test
    void showsTheShareOfTheWholeTheRateAndTheTimeLeft() {
        try (var bar = new ProgressBar()) {
            bar.start(0, 4L << 30);
            bar.addBytes(1 << 30);
            assertThat(bar.line(32_000_000_000L))
                    .isEqualTo("[#####               ]  25% of 4.0 GiB, 32.0 MiB/s, 1:36 left");
            bar.start(0, 1);
            assertThat(bar.line(1_000_000_000L)).contains("100%", "0:00 left");
        }
    }
}
