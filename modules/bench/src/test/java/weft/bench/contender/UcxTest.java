package weft.bench.contender;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weft.bench.trial.Point;

class UcxTest {

    @Test
    void readsThePercentilesAndTheOverallRateOfUcx() throws Exception {
        Ucx.Line line = Ucx.Line.parse("run,2000000,0.151,0.160,0.170,381.47,359.03,6250000,5000000");
        assertThat(Ucx.rates(line, Point.of(64))).containsEntry("gb_per_s", 0.32);
        assertThat(Ucx.latencies(List.of(line, new Ucx.Line(1, 0), line, new Ucx.Line(3, 0))))
                .isEqualTo(Map.of("p50_us", 0.151, "p99_us", 2.0));
    }
}
