package weft.cli.copy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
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

    @Test
    void aFileThatWasComparedAndDiffersIsStillToDo() {
        try (var bar = new ProgressBar()) {
            bar.start(0, 1 << 30);
            bar.addBytes(1 << 30);
            var file = new Entry(Entry.Kind.FILE, new RawPath("file"), 0644, 0, 0, 1 << 30, RawPath.EMPTY);
            bar.takeBack(List.of(file), new byte[] {CopyProtocol.CONTENTS});
            bar.addBytes(1 << 28);
            assertThat(bar.line(1_000_000_000L)).contains(" 25%");
        }
    }
}
