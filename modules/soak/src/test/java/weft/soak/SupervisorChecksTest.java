package weft.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.soak.control.ConversationOutcome;
import weft.soak.control.ConversationOutcome.Ending;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerRole;

/** Each of the supervisor's checks passes what is right and finds what is not. */
class SupervisorChecksTest {
    private static final String PAIR = "mpxy+shm";

    private final FailureChecker failures = new FailureChecker(List.of(PAIR));

    private static void assertFinds(String kind, ThrowingCallable action) {
        assertThatThrownBy(action).isInstanceOf(SoakViolation.class).hasMessageStartingWith(kind);
    }

    @Test
    void aFaultExcusesOnlyTheConversationsThatNeedItsVictim() {
        int round = failures.beginRound();
        failures.beginFault(InjectedFault.KILL, WorkerRole.MORTAL_DAEMON);
        assertThat(failures.untouched()).containsExactly(PAIR);
        fail(round, WorkerRole.MORTAL);
        failures.onTick(Duration.ZERO);
        assertThat(failures.untouched()).isEmpty();
        fail(round, WorkerRole.SECOND);
        assertFinds("needless failure", () -> failures.onTick(Duration.ZERO));
    }

    @Test
    void onlyALongStopExcusesAFailure() {
        int round = failures.beginRound();
        failures.beginFault(InjectedFault.STOP, WorkerRole.MORTAL);
        fail(round, WorkerRole.MORTAL);
        assertFinds("needless failure", () -> failures.onTick(Duration.ofSeconds(1)));
        failures.onTick(FailureChecker.STALL);
        fail(failures.beginRound(), WorkerRole.MORTAL);
        assertFinds("needless failure", () -> failures.onTick(Duration.ZERO));
    }

    @Test
    void aSlowMachineExcusesOnlyASetUp() {
        int round = failures.beginRound();
        failures.onLag(FailureChecker.STALL);
        fail(round, WorkerRole.SECOND);
        failures.onTick(Duration.ZERO);
        failures.onEnded(
                new ConversationOutcome(PAIR, round, WorkerRole.FIRST, WorkerRole.SECOND, Ending.FAILED, 1, ""));
        assertFinds("needless failure", () -> failures.onTick(Duration.ZERO));
    }

    private void fail(int round, WorkerRole other) {
        failures.onEnded(ConversationOutcome.parse(
                new ConversationOutcome(PAIR, round, WorkerRole.FIRST, other, Ending.FAILED, 0, "a b").toLine()));
    }

    @ParameterizedTest
    @EnumSource
    void steadyGrowthIsFoundAndAWarmUpOrASpikeIsNot(LeakChecker.Measure measure) {
        growthOf(measure, 0, 0, 1, 1, 1, 1, 1, 9).check();
        assertFinds("growth", growthOf(measure, 0, 1, 2, 3, 4, 5, 6, 7)::check);
    }

    private static LeakChecker growthOf(LeakChecker.Measure measure, int... steps) {
        var growth = new LeakChecker();
        for (int step : steps) {
            var values = new long[LeakChecker.Measure.values().length];
            values[measure.ordinal()] = step * 100_000L;
            growth.add(WorkerRole.FIRST, values);
        }
        return growth;
    }
}
