package weft.cli.perf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.cli.perf.traffic.PerfPlan;
import weft.fabric.EndpointKind;
import weft.tool.measure.RoundTotals;

class SweepChartTest {
    @TempDir
    private Path directory;

    @Test
    void aSweepRunsAlongTheFirstThingThatVaries() throws IOException {
        assertThat(sweep(result(8, 1, 0), result(8, 4, 0), result(64, 1, 0), result(64, 4, 0)))
                .contains(">message size<", ">64 B<", ">delivered, 1 busy<", ">delivered, 4 busy<");
        assertThat(sweep(result(8, 1, 0), result(8, 1000, 0))).contains(">connections<", ">1,000<", ">delivered<");
        assertThat(sweep(result(8, 1, 0), result(8, 1, 1000))).contains("the idle ones included", ">1,001<");
    }

    private String sweep(PerfResult... results) throws IOException {
        Path file = directory.resolve("chart.svg");
        SweepChart.write(file, List.of(results));
        return Files.readString(file, UTF_8);
    }

    private static PerfResult result(int size, int connections, int idle) {
        var plan = new PerfPlan(
                PerfPlan.Test.RATE, EndpointKind.MESSAGE, PerfPlan.Op.SEND, size, connections, idle, 1, false, false);
        return new PerfResult(plan, "scm", "shm", new RoundTotals(1000, 1000, 0, 0), new Histogram(1));
    }
}
