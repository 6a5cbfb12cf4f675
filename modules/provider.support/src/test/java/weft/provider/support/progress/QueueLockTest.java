package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import weft.device.ProcessBarrier;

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

    @Test
    @SuppressWarnings("LockNotBeforeTry") // The test looks at the lock between its calls.
    void anOutsiderPaysOneBarrierAndNeverEntersBesideTheOwner() throws Exception {
        AtomicInteger barriers = new AtomicInteger();
        guard.allowOwners(new ProcessBarrier() {
            @Override
            public boolean isReady() {
                return true;
            }

            @Override
            public void run() {
                barriers.incrementAndGet();
            }
        });
        for (int round = 1; round <= 2; round++) {
            for (int i = 0; i <= QueueLock.ENTRIES_TO_OWN; i++) {
                guard.lock();
                guard.unlock();
            }
            assertThat(guard.isOwned()).isTrue();
            guard.lock();
            assertThat(entersElsewhere()).isFalse();
            guard.lock(); // The owner is inside, so it may enter again although it has been revoked.
            guard.unlock();
            assertThat(entersElsewhere()).isFalse();
            guard.unlock();
            assertThat(entersElsewhere()).isTrue();
            assertThat(guard.isOwned()).isFalse();
            assertThat(barriers).hasValue(round);
        }
    }

    private boolean entersElsewhere() throws Exception {
        FutureTask<Boolean> attempt = new FutureTask<>(() -> {
            boolean entered = guard.tryLock();
            if (entered) {
                guard.unlock();
            }
            return entered;
        });
        Thread.ofPlatform().start(attempt);
        return attempt.get();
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
