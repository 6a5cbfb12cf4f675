package weft.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModuleChoiceTest {
    private static final List<String> AVAILABLE = List.of(
            "info.picocli",
            "weft.cli",
            "weft.device.shm",
            "weft.device.spi",
            "weft.device.tcp",
            "weft.provider.o2ib",
            "weft.provider.rsocket",
            "weft.provider.scm",
            "weft.provider.support");

    @Test
    void takesAllOfWeftByDefault() {
        assertThat(ModuleChoice.of(AVAILABLE, "all", "all"))
                .containsExactlyElementsOf(AVAILABLE.subList(1, AVAILABLE.size()));
    }

    @Test
    void leavesOutWhatWasNotChosen() {
        assertThat(ModuleChoice.of(AVAILABLE, "rsocket, scm", "tcp"))
                .containsExactly(
                        "weft.cli",
                        "weft.device.spi",
                        "weft.device.tcp",
                        "weft.provider.rsocket",
                        "weft.provider.scm",
                        "weft.provider.support");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsockets", "support", "", "scm,"})
    void refusesAnUnknownNameAndListsTheKnown(String providers) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModuleChoice.of(AVAILABLE, providers, "all"))
                .withMessageEndingWith("choose from o2ib, rsocket, scm");
    }
}
