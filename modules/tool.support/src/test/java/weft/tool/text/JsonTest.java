package weft.tool.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JsonTest {
    @Test
    void textStaysText() {
        assertThat(Json.of(Map.of("a\"", "\\\né"))).isEqualTo("{\"a\\\"\":\"\\\\\\u000a\\u00e9\"}");
    }

    @Test
    void numbersArePlain() {
        assertThat(Json.of(List.of(0.1234567, 2.5e7, 0.0, Double.NaN, 7L))).isEqualTo("[0.123457,25000000,0,null,7]");
    }
}
