package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import weft.device.Adapter;
import weft.device.DeviceWait;
import weft.device.Host;
import weft.device.WorkQueue;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.provider.support.common.MemberRegistry;

/** Real threads that wait on one queue, whose device the test plays. No background thread covers for them. */
class SharedQueueTest {
    private static final long PATIENCE_SECONDS = 10;

    private final List<Thread> threads = new ArrayList<>();
    private final CountDownLatch twoAsleep = new CountDownLatch(2);
    private final CountDownLatch done = new CountDownLatch(1);
    private volatile IntSupplier device = () -> 0;
    private volatile boolean over;
    private DeviceWait deviceWait;
    private QueueLock guard;
    private ProgressQueue queue;
    private int polls;

    @Test
    void twoWaitersDoNotKeepEachOtherSpinning() throws InterruptedException {
        device = () -> {
            while (!guard.isContended() && twoAsleep.getCount() == 2 && !over) {
                Thread.yield(); // As on two cores, where the other is always back in time.
            }
            return 0;
        };
        start(this::awaitForEver);
        start(this::awaitForEver);
        assertReached(twoAsleep);
    }

    @Test
    void trafficThatEndsNoWaitDoesNotKeepOthersOut() throws InterruptedException {
        CountDownLatch flooding = new CountDownLatch(100);
        device = () -> {
            flooding.countDown();
            return 1;
        };
        start(this::awaitForEver);
        assertReached(flooding);
        start(() -> {
            queue.wakeUp();
            done.countDown();
        });
        assertReached(done);
    }

    @Test
    void trafficThatEndsAnotherWaitWakesThatOne() throws InterruptedException {
        notifyAfterPolls(100, done::countDown);
        device = () -> ++polls;
        start(this::awaitForEver);
        assertReached(done);
    }

    @Test
    void workThatACallerLeavesUndoneWakesTheThreadOnTheDevice() throws InterruptedException {
        CountDownLatch waiting = new CountDownLatch(1);
        deviceWait = fake(DeviceWait.class, (_, method, _) -> {
            if (method.getName().equals("await")) {
                waiting.countDown();
                sleepUntilInterrupted();
            } else {
                done.countDown();
            }
            return null;
        });
        start(this::awaitForEver);
        assertReached(waiting);
        queue.enter();
        device = () -> ++polls <= 100 ? 1 : 0;
        queue.exit();
        assertThat(done.getCount()).isZero();
    }

    @Test
    void aCallbackThatThrowsAnErrorCostsNoOtherItsWakeUp() {
        notifyAfterPolls(1, done::countDown);
        notifyAfterPolls(1, () -> {
            throw new AssertionError("thrown on purpose");
        });
        device = () -> ++polls;
        queue.poll(Completions.withCapacity(1));
        assertThat(done.getCount()).isZero();
    }

    @Test
    void aQueueThatStaysLockedDelaysNoOtherQueuesTimer() throws InterruptedException {
        CountDownLatch late = new CountDownLatch(1);
        try (Host host = Host.system()) {
            var busy = new ProgressQueue(
                    host, new MemberRegistry(), new BackgroundProgress(host), QueueObserver.NONE, 1, 0, _ -> {});
            var other = new ProgressQueue(
                    host, new MemberRegistry(), new BackgroundProgress(host), QueueObserver.NONE, 1, 0, _ -> {});
            busy.enter();
            try {
                busy.after(0, late::countDown);
                other.after(5_000_000, done::countDown);
                assertReached(done);
                assertThat(late.getCount()).isOne();
            } finally {
                busy.exit();
            }
            assertReached(late);
        }
    }

    private void notifyAfterPolls(int count, Runnable action) {
        queue.enter();
        queue.waiters().addAction(_ -> polls >= count, 0, action);
        queue.exit();
    }

    private void awaitForEver() {
        try {
            queue.await(Completions.withCapacity(1), Long.MAX_VALUE);
        } catch (FabricException _) {
            // Interrupted at the end of the test.
        }
    }

    private static void sleepUntilInterrupted() {
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
        }
    }

    private void start(Runnable work) {
        threads.add(Thread.ofPlatform().daemon().start(work));
    }

    private static void assertReached(CountDownLatch latch) throws InterruptedException {
        assertThat(latch.await(PATIENCE_SECONDS, TimeUnit.SECONDS)).isTrue();
    }

    @BeforeEach
    void open() throws IOException {
        Host host = fake(Host.class, (_, method, arguments) -> switch (method.getName()) {
            case "nanoTime" -> System.nanoTime();
            case "realTime" -> true;
            case "park" -> {
                twoAsleep.countDown();
                sleepUntilInterrupted();
                yield null;
            }
            default -> null;
        });
        WorkQueue played = fake(WorkQueue.class, (_, method, _) -> switch (method.getName()) {
            case "poll" -> device.getAsInt();
            case "arm" -> true;
            case "prepareWait" -> deviceWait;
            default -> null;
        });
        queue = new ProgressQueue(
                host, new MemberRegistry(), new BackgroundProgress(host), QueueObserver.NONE, 1, 10_000, _ -> {});
        queue.workQueue(fake(Adapter.class, (_, _, arguments) -> {
            guard = (QueueLock) arguments[0];
            return played;
        }));
    }

    @AfterEach
    void endThreads() throws InterruptedException {
        over = true;
        threads.forEach(Thread::interrupt);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static <T> T fake(Class<T> type, InvocationHandler answers) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, answers));
    }
}
