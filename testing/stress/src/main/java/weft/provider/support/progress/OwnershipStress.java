package weft.provider.support.progress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import weft.device.shm.queue.KernelBarrier;

/** Two threads that each become the owner at their first release, and keep taking the queue from each other. */
@JCStressTest
@State
@Outcome(id = "64", expect = ACCEPTABLE, desc = "One after the other.")
@Outcome(expect = FORBIDDEN, desc = "An owner and an outsider were inside together.")
public class OwnershipStress {
    private static final int ENTRIES = 32;

    private final QueueLock guard = new QueueLock(1);
    private int count;

    public OwnershipStress() {
        guard.allowOwners(KernelBarrier.INSTANCE);
    }

    @Actor
    public void first() {
        countUp();
    }

    @Actor
    public void second() {
        countUp();
    }

    @Arbiter
    public void total(I_Result result) {
        result.r1 = count;
    }

    private void countUp() {
        for (int i = 0; i < ENTRIES; i++) {
            guard.lock();
            try {
                count++;
            } finally {
                guard.unlock();
            }
        }
    }
}
