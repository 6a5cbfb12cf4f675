package weft.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TrafficReadingTest {
    private static Map<String, ?> row(long fabric, long sent) {
        return Map.of("fabric", fabric, "id", 1L, "bytes_sent", sent, "sends_pending", 3L);
    }

    @Test
    void aRateComparesAConnectionWithItselfAndANewOneWithNothing() {
        var earlier = new TrafficReading(7, 1_000_000_000, List.of(row(1, 1000), row(2, 50)));
        var now = new TrafficReading(7, 3_000_000_000L, List.of(row(3, 10), row(1, 5000)));
        assertThat(now.ratesSince(earlier))
                .extracting("fabric", "bytes_sent_per_second", "bytes_received_per_second", "sends_pending")
                .containsExactly(tuple(3L, 5L, 0L, 3L), tuple(1L, 2000L, 0L, 3L));
    }
}
