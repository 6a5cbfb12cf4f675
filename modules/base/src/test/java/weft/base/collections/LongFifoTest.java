package weft.base.collections;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class LongFifoTest {
    @Property(seed = "1")
    void keepsItsOrderWhileItWrapsAndGrows(@ForAll @IntRange(max = 9) int capacity, @ForAll List<Long> values) {
        LongFifo fifo = new LongFifo(capacity);
        ArrayDeque<Long> model = new ArrayDeque<>();
        for (long value : values) {
            fifo.add(value);
            model.add(value);
            if (value % 3 == 0) {
                assertThat(fifo.remove()).isEqualTo(model.remove());
            } else if (value % 7 == 0) {
                fifo.skip(1);
                model.remove();
            }
            assertThat(fifo.size()).isEqualTo(model.size());
        }
        while (!model.isEmpty()) {
            assertThat(fifo.peek()).isEqualTo(model.peek());
            assertThat(fifo.remove()).isEqualTo(model.remove());
        }
        assertThat(fifo.isEmpty()).isTrue();
    }
}
