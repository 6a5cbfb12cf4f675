package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weft.conformance.internal.Selection;

class SeedTest {
    private static final int SEEDS = 1500;

    static Stream<Named<Seeds>> providers() {
        return Selection.providers().stream().map(provider -> Named.of(provider.name(), Seeds.of(provider)));
    }

    @ParameterizedTest
    @MethodSource("providers")
    void theFixedSeedsPass(Seeds seeds) {
        seeds.check(0, Selection.scaled(SEEDS));
    }

    @ParameterizedTest
    @MethodSource("providers")
    void aSeedGivesTheSameTraceTwice(Seeds seeds) throws IOException {
        Set<List<String>> traces = new HashSet<>();
        for (long seed = 0; seed < 20; seed++) {
            List<String> first = new ArrayList<>();
            List<String> second = new ArrayList<>();
            seeds.replay(seed, first::add);
            seeds.replay(seed, second::add);
            assertThat(second).as("seed %d", seed).isEqualTo(first);
            traces.add(first.subList(1, first.size()));
        }
        assertThat(traces).hasSize(20);
    }
}
