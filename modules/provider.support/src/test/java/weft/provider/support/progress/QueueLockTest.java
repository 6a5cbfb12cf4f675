package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The queue's lock. */
class QueueLockTest {
    private final QueueLock guard = new QueueLock();
    private long count;

    @Test
    void excludesPlatformAndVirtualThreadsAndIsReentrant() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            threads.add((i % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(this::countUp));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(count).isEqualTo(6 * 20_000);
    }

    private void countUp() {
        for (int i = 0; i < 20_000; i++) {
            guard.lock();
            try {
                long before = count;
                assertThat(guard.tryLock()).isTrue();
                guard.unlock();
                if (i % 1000 == 0) {
                    Thread.yield();
                }
                count = before + 1;
            } finally {
                guard.unlock();
            }
        }
    }
}
