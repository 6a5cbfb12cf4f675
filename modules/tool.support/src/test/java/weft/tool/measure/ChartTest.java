package weft.tool.measure;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import weft.tool.measure.Chart.Curve;

class ChartTest {

    @Test
    void bothAxesAreLogarithmic() {
        assertThat(svg("a", Map.of(8, 1.0, 64, 10.0, 512, 100.0, 4096, 1000.0)))
                .contains("M64.0 292.0L236.0 228.0L408.0 164.0L580.0 100.0", ">4 KiB<", ">10000<");
    }

    @Test
    void copesWithOnePointAndWithValuesThatHaveNoLogarithm() {
        assertThat(svg("a", Map.of(8, 3.0))).contains("M322.0 ").doesNotContain("NaN");
        assertThat(svg("a", Map.of(8, 0.0, 16, Double.NaN, 32, 3.0))).doesNotContain("NaN", "Infinity");
        assertThat(svg("a", Map.of())).endsWith("</svg>\n");
    }

    @Test
    void namesStayText() {
        assertThat(svg("<b> & c", Map.of(8, 1.0))).contains("&lt;b&gt; &amp; c").doesNotContain("<b>");
    }

    private static String svg(String name, Map<Integer, Double> points) {
        return Chart.svg(
                List.of(new Chart("title", "size", true, List.of(new Curve(name, false, new TreeMap<>(points))))));
    }
}
