package weft.base.wait;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The policy against a clock that the test moves. */
class SpinPolicyTest {
    private static final long POLL = 20;
    private static final long WAKE_UP = 30_000;
    private static final long CEILING = 250_000;

    private long now = 1_000_000_000;
    private long yieldCost = 300;
    private int yields;
    private int sleeps;
    private long spun;
    private SpinPolicy policy = policy(CEILING, new SpinPolicy.Cores(2));

    private SpinPolicy policy(long ceiling, SpinPolicy.Cores cores) {
        Runnable yielder = () -> {
            yields++;
            now += yieldCost;
        };
        return new SpinPolicy(ceiling, () -> now, yielder, cores);
    }

    /** Waits for events that each come this long after the wait began, and counts afresh. */
    private void await(int count, long delay) {
        sleeps = 0;
        yields = 0;
        spun = 0;
        for (int i = 0; i < count; i++) {
            long start = now;
            while (now < start + delay && policy.keepPolling(Long.MAX_VALUE)) {
                now += POLL;
            }
            spun += now - start;
            if (now < start + delay) {
                sleeps++;
                now = start + delay + WAKE_UP;
                policy.onWokenAfter(WAKE_UP);
            }
            policy.onWork();
        }
    }

    @Test
    void promptAnswersNeedNoSleepAndNoSystemCall() {
        await(10_000, 1_500);
        assertThat(sleeps + yields).isZero();
    }

    @Test
    void aWaitOutlastsASleepingPeerWithinAFewHopsHoweverLongItWasIdle() {
        await(1_000, 1_000_000);
        await(10, WAKE_UP + 5_000);
        assertThat(sleeps).isLessThanOrEqualTo(2);
        await(1_000, WAKE_UP + 5_000);
        assertThat(sleeps).isZero();
    }

    @Test
    void pacedTrafficSpinsOnlyBrieflyEvenAfterABurst() {
        await(1_000, 10_000);
        await(2, 300_000);
        await(100, 300_000);
        assertThat(spun / 100).isLessThan(3_000);
        assertThat(yields).isZero();
    }

    @Test
    void slowerWakeUpsEarnLongerSpins() {
        await(100, 150_000);
        assertThat(sleeps).isEqualTo(100);
        for (int i = 0; i < 30; i++) {
            policy.onWokenAfter(70_000);
        }
        await(10, 150_000);
        assertThat(sleeps).isLessThanOrEqualTo(1);
    }

    @Test
    void theCeilingBoundsEverySpin() {
        policy = policy(10_000, new SpinPolicy.Cores(2));
        await(100, 20_000);
        assertThat(spun / 100).isBetween(9_000L, 11_000L);
        policy = policy(0, new SpinPolicy.Cores(2));
        await(100, 100);
        assertThat(spun).isZero();
    }

    @Test
    void aPureSpinNeverSleepsOrYields() {
        policy = policy(SpinPolicy.FOR_EVER, new SpinPolicy.Cores(1));
        await(3, 5_000_000);
        assertThat(sleeps + yields).isZero();
    }

    @Test
    void aQuotaOfOneCoreAllowsNoLongSpin() {
        policy = policy(CEILING, new SpinPolicy.Cores(1));
        await(100, 20_000);
        assertThat(spun / 100).isLessThan(4_000);
    }

    @Test
    void longSpinsLeaveHalfOfTheCoresAndGiveThemBack() {
        SpinPolicy.Cores cores = new SpinPolicy.Cores(2);
        SpinPolicy other = policy(CEILING, cores);
        other.onWork();
        for (long end = now + 5_000; now < end; now += POLL) {
            assertThat(other.keepPolling(Long.MAX_VALUE)).isTrue();
        }
        policy = policy(CEILING, cores);
        await(10, 20_000);
        assertThat(sleeps).isEqualTo(10);
        other.stop();
        await(10, 20_000);
        assertThat(sleeps).isZero();
    }

    @Test
    void aPeerOnTheSameCoreIsYieldedToAtOnce() {
        policy = policy(CEILING, new SpinPolicy.Cores(1));
        yieldCost = 3_000;
        await(5, 2_900);
        await(100, 2_900);
        assertThat(yields).isEqualTo(100);
        assertThat(spun / 100).isLessThan(3_100);
        assertThat(sleeps).isZero();
    }

    @Test
    void aThreadThatKeepsTheCoreIsNotYieldedToAgainSoon() {
        yieldCost = 3_000_000;
        await(200, 20_000);
        assertThat(yields).isOne();
    }
}
