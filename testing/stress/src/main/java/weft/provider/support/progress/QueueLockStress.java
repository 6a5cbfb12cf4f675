package weft.provider.support.progress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

/** A queue's lock excludes, also after a nested release, and hands on what was written under it. */
@JCStressTest
@State
@Outcome(id = "4", expect = ACCEPTABLE, desc = "One after the other.")
@Outcome(expect = FORBIDDEN, desc = "An update was lost.")
public class QueueLockStress {
    private final QueueLock guard = new QueueLock();
    private int count;

    @Actor
    public void first() {
        addTwo();
    }

    @Actor
    public void second() {
        addTwo();
    }

    @Arbiter
    public void total(I_Result result) {
        result.r1 = count;
    }

    private int readUnderLock() {
        guard.lock();
        try {
            return count;
        } finally {
            guard.unlock();
        }
    }

    private void addTwo() {
        guard.lock();
        try {
            count = readUnderLock() + 2;
        } finally {
            guard.unlock();
        }
    }
}
