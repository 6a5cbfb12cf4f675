package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static weft.provider.support.progress.WaitLoopTest.fake;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import weft.device.Adapter;
import weft.device.Host;
import weft.device.WorkQueue;
import weft.provider.support.common.MemberRegistry;

class BackgroundProgressTest {
    private final Queue<Runnable> timers = new ArrayDeque<>();
    private final Host host = fake(Host.class, (name, arguments) -> switch (name) {
        case "realTime" -> true;
        case "scheduleAgain" -> {
            timers.add((Runnable) arguments[2]);
            yield arguments[0];
        }
        case "nanoTime" -> 0L;
        default -> null;
    });
    private final BackgroundProgress sweeper = new BackgroundProgress(host);
    private int polls;

    @Test
    void aQueueThatThrowsStrandsNoOther() throws IOException {
        watch(() -> {
            throw new IllegalStateException();
        });
        watch(() -> polls++);
        assertThatIllegalStateException().isThrownBy(timers.remove()::run);
        assertThat(timers).hasSize(1);
        timers.remove().run();
        assertThat(polls).isPositive();
    }

    private void watch(Runnable onPoll) throws IOException {
        WorkQueue device = fake(WorkQueue.class, (name, _) -> {
            if (name.equals("barrier")) {
                return null;
            }
            onPoll.run();
            return 0;
        });
        ProgressQueue queue = new ProgressQueue(host, new MemberRegistry(), sweeper, QueueObserver.NONE, 1, 0, _ -> {});
        queue.enter();
        queue.workQueue(fake(Adapter.class, (_, _) -> device));
        queue.exit();
    }
}
