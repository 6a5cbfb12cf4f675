package weft.base.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** The heap of timers, against a sorted map. */
class TimersTest {
    private static final long HOUR = 3_600_000_000_000L;

    /** A positive step starts, or starts again, the timer with that many hours; a negative one cancels it. */
    @Property(seed = "1", tries = 300)
    void comeDueInOrder(@ForAll @Size(max = 100) List<@IntRange(min = -20, max = 40) Integer> steps) {
        Timers timers = new Timers();
        TreeMap<Integer, Timers.Entry> live = new TreeMap<>();
        List<Integer> ran = new ArrayList<>();
        for (int step : steps) {
            if (step > 0) {
                boolean first = timers.start(
                        live.computeIfAbsent(step, _ -> timers.new Entry(() -> ran.add(step))), step * HOUR);
                assertThat(first).isEqualTo(live.firstKey() == step);
            } else if (live.containsKey(-step)) {
                live.remove(-step).cancel();
            }
        }
        assertThat(timers.takeDue(System.nanoTime())).isNull();
        Runnable task;
        while ((task = timers.takeDue(System.nanoTime() + 41 * HOUR)) != null) {
            task.run();
        }
        assertThat(ran).containsExactlyElementsOf(live.keySet());
    }
}
