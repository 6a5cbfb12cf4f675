package weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PerfTest {
    @Test
    void startsItsOwnPeerAndPrintsEveryTest(@TempDir Path directory) throws Exception {
        Path chart = directory.resolve("chart.svg");
        try (Run perf = Run.weft("perf", "--json", "--time", "10ms", "--connections", 3, "--chart", chart)) {
            String common =
                    "\",\"provider\":\"rsocket\",\"device\":\"\\w+\",\"kind\":\"stream\",\"op\":\"send\",\"size\":";
            List<String> lines = perf.output().lines().toList();
            perf.assertSucceeds();
            assertThat(chart)
                    .content(UTF_8)
                    .contains("Latency", "Bandwidth", "messages a second", "Connections a second");
            assertThat(lines)
                    .satisfiesExactly(
                            line -> assertThat(line)
                                    .containsPattern("latency" + common + "64,.*p50_us.*p99_us.*p999_us.*mean_us"),
                            line -> assertThat(line).containsPattern("bandwidth" + common + "65536,.*gb_per_s"),
                            line -> assertThat(line).containsPattern("rate" + common + "64,.*per_second"),
                            line -> assertThat(line)
                                    .containsPattern(
                                            "connect" + common + "0,\"connections\":3,\"idle\":0,\"per_second"));
        }
    }

    @Test
    void aCallHasTheFieldsOfLatency() throws Exception {
        try (Run perf = Run.weft("perf", "latency", "call", "--json", "--time=5ms", "--size=64,100k", "--verify")) {
            List<String> lines = perf.output().lines().toList();
            perf.assertSucceeds();
            assertThat(lines).hasSize(4).last().asString().contains("\"test\":\"call\"", "\"size\":102400");
            assertThat(lines.stream().map(line -> line.replaceAll(":[^,]*", "")).distinct())
                    .hasSize(1);
        }
    }

    @Test
    void whenPacedItMeasuresEachSizeAsOftenAsItIsTold() throws Exception {
        try (Run perf = Run.weft("perf", "rate", "--json", "--paced", "--time=5ms", "--warm-up=5ms", "--size=8,16")) {
            try (var orders = perf.process.outputWriter(UTF_8)) {
                orders.write("again\nagain\nnext\nagain\n");
            }
            assertThat(perf.output().lines().map(line -> line.replaceAll(".*\"size\":(\\d+),.*", "$1")))
                    .containsExactly("8", "8", "8", "16", "16");
            perf.assertSucceeds();
        }
    }

    @Test
    void refusesAChartThatItCouldNotWriteBeforeItMeasures(@TempDir Path directory) throws Exception {
        try (Run perf = Run.weft("perf", "--time", "1m", "--chart", directory.resolve("absent/chart.svg"))) {
            assertThat(perf.process.errorReader(UTF_8).readLine()).contains("cannot write a chart", "absent");
            assertThat(perf.process.waitFor()).isEqualTo(2);
        }
    }

    @Test
    void itsPeerDoesNotOutliveIt() throws Exception {
        try (Run perf = Run.weft("perf", "connect", "latency", "--json", "--time", "1m", "--connections", 1)) {
            assertThat(perf.process.inputReader(UTF_8).readLine()).contains("connect");
            ProcessHandle peer = perf.process.children().findFirst().orElseThrow();
            perf.kill();
            try {
                assertThat(peer.onExit()).succeedsWithin(Duration.ofSeconds(30));
            } finally {
                peer.destroyForcibly();
            }
        }
    }
}
