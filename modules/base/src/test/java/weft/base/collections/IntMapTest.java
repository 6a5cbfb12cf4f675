package weft.base.collections;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class IntMapTest {
    @Property(seed = "1")
    void agreesWithAMap(@ForAll @Size(max = 300) List<@IntRange(max = 40) Integer> numbers, @ForAll int stride) {
        IntMap<String> table = new IntMap<>();
        Map<Integer, String> expected = new HashMap<>();
        for (int small : numbers) {
            int number = small * stride;
            if (expected.remove(number) == null) {
                expected.put(number, "pair " + number);
                table.put(number, "pair " + number);
            } else {
                table.remove(number);
            }
            assertThat(table.get(number)).isEqualTo(expected.get(number));
        }
        expected.forEach((number, pair) -> assertThat(table.get(number)).isEqualTo(pair));
        assertThat(table.values()).containsExactlyInAnyOrderElementsOf(expected.values());
    }
}
