package weft.rpc.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class YielderTest {
    private long now;
    private long away;
    private final Yielder yielder = new Yielder(() -> now, () -> now += away);

    @Test
    void yieldsOnceForTheThreadsThatWereWoken() {
        away = 20_000;
        assertThat(yielder.yieldIfDue()).isFalse();
        yielder.request();
        yielder.request();
        assertThat(yielder.yieldIfDue()).isTrue();
        assertThat(yielder.yieldIfDue()).isFalse();
        assertThat(now).isEqualTo(away);
    }

    @Test
    void losesLittleTimeToAThreadThatNeverBlocks() {
        away = 3_000_000;
        int yields = 0;
        for (; now < 10_000_000_000L; now += 100_000) {
            yielder.request();
            yields += yielder.yieldIfDue() ? 1 : 0;
        }
        assertThat(yields * away).isBetween(now / 100, now / 50);
    }
}
