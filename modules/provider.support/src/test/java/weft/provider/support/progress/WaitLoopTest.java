package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.base.wait.SpinPolicy;
import weft.device.Adapter;
import weft.device.Host;
import weft.device.WorkQueue;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.provider.support.common.MemberRegistry;

/** Spinning, arming and sleeping, against a device and a clock that the test moves. */
class WaitLoopTest {
    private static final long POLL_NANOS = 25;
    private static final long TIMEOUT = 1_000_000_000;

    private final Completions batch = Completions.withCapacity(1);
    private long now;
    private long arrivesAt = Long.MAX_VALUE;
    private Runnable beforeArming = () -> {};
    private Runnable beforeSleeping = () -> {};
    private Runnable wakeUp = () -> {};
    private boolean armed;
    private boolean permit;
    private int armings;
    private int sleeps;
    private long firstSleepAt = -1;
    private ProgressQueue queue;

    @Test
    void anAnswerWithinTheSpinNeedsNoArmingAndNoSleep() throws IOException {
        open(10_000);
        arrivesAt = 1500;
        assertThat(queue.await(batch, TIMEOUT)).isOne();
        assertThat(armings + sleeps).isZero();
    }

    @Test
    void aQueueThatNeverSpinsSleepsAtOnce() throws IOException {
        open(0);
        arrivesAt = 1_000_000;
        assertThat(queue.await(batch, TIMEOUT)).isOne();
        assertThat(firstSleepAt).isLessThan(5 * POLL_NANOS);
        assertThat(sleeps).isOne();
    }

    @Test
    void anAnswerBetweenTheSpinAndTheArmingIsNotLost() throws IOException {
        open(10_000);
        beforeArming = () -> {
            beforeArming = () -> {};
            arrivesAt = now;
        };
        assertThat(queue.await(batch, TIMEOUT)).isOne();
        assertThat(now).isLessThan(20_000);
    }

    @Test
    void anAnswerBetweenTheArmingAndTheSleepIsNotLost() throws IOException {
        open(10_000);
        beforeSleeping = () -> {
            arrivesAt = now;
            fire();
        };
        assertThat(queue.await(batch, TIMEOUT)).isOne();
        assertThat(now).isLessThan(20_000);
    }

    @ParameterizedTest
    @CsvSource({"20000, 10000000", "20000, 30000000", "10, 8000", "10, 1000000", "0, 1000000"})
    void aWaitEndsAtItsTimeOutHoweverLongItSpins(int micros, long timeout) throws IOException {
        open(micros * 1000L);

        assertThat(queue.await(batch, timeout)).isZero();

        assertThat(now).isBetween(timeout, timeout + 40 * POLL_NANOS);
    }

    @Test
    void pollingNeverSpins() throws IOException {
        open(10_000);
        assertThat(queue.poll(batch) + queue.await(batch, 0)).isZero();
        assertThat(now).isEqualTo(2 * POLL_NANOS);
    }

    @Test
    void aQueueThatOnlySpinsNeverArmsOrSleeps() throws IOException {
        open(SpinPolicy.FOR_EVER);
        arrivesAt = 5_000_000;
        assertThat(queue.await(batch, TIMEOUT)).isOne();
        assertThat(queue.await(batch, 3_000_000)).isZero();
        assertThat(armings + sleeps).isZero();
    }

    private void fire() {
        if (armed) {
            armed = false;
            wakeUp.run();
        }
    }

    private void park(long nanos) {
        sleeps++;
        firstSleepAt = firstSleepAt < 0 ? now : firstSleepAt;
        if (!permit) {
            beforeSleeping.run();
        }
        long end = now + nanos;
        if (!permit && arrivesAt > now && arrivesAt < end) {
            now = arrivesAt;
            fire();
        }
        now = permit ? now : end;
        permit = false;
    }

    private final class ScriptedQueue implements WorkQueue {
        @Override
        public int poll() {
            now += POLL_NANOS;
            if (now < arrivesAt) {
                return 0;
            }
            arrivesAt = Long.MAX_VALUE;
            assertThat(queue.reserve(0)).isTrue();
            queue.sink().add(CompletionKind.RECEIVED, 0, 0, 0, 0);
            return 1;
        }

        @Override
        public boolean arm() {
            beforeArming.run();
            armings++;
            armed = now < arrivesAt;
            return armed;
        }

        @Override
        public void close() {}
    }

    private void open(long spinNanos) throws IOException {
        Host host = fake(Host.class, (name, arguments) -> switch (name) {
            case "nanoTime" -> now;
            case "realTime" -> true;
            case "unpark" -> {
                permit = true;
                yield null;
            }
            case "park" -> {
                park((Long) arguments[0]);
                yield null;
            }
            default -> null; // The background thread never runs, so it cannot cover for a lost wake-up.
        });
        Adapter adapter = fake(Adapter.class, (_, arguments) -> {
            wakeUp = (Runnable) arguments[1];
            return new ScriptedQueue();
        });
        queue = new ProgressQueue(
                host, new MemberRegistry(), new BackgroundProgress(host), QueueObserver.NONE, 4, spinNanos, _ -> {});
        queue.workQueue(adapter);
    }

    interface Answers {
        Object to(String method, Object[] arguments);
    }

    static <T> T fake(Class<T> type, Answers answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> answers.to(method.getName(), arguments)));
    }
}
