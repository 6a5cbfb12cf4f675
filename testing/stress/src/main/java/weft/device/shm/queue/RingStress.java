package weft.device.shm.queue;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;
import weft.device.shm.ring.ShmChannel;

/** Races on shm's lanes and wake-ups. */
public final class RingStress {
    private RingStress() {}

    /** Whoever sees a stamp sees its entry. */
    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "Not there yet.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "There and whole.")
    @Outcome(expect = FORBIDDEN, desc = "The stamp came before its entry.")
    public static class Publication {
        private final RingEnds wire = RingEnds.take();

        @Actor
        public void writer() {
            wire.write();
        }

        @Actor
        public void reader(ZZ_Result result) {
            result.r1 = wire.reader.hasEntry();
            result.r2 = result.r1 && wire.read();
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            if (!result.r1) {
                wire.read();
            }
            wire.giveBack();
        }
    }

    /** The writer of a full lane takes a slot only when the reader has finished with it. */
    @JCStressTest
    @State
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "No room yet.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Reused after it was read.")
    @Outcome(expect = FORBIDDEN, desc = "Overwritten under the reader.")
    public static class Reuse {
        private final RingEnds wire = RingEnds.take();

        public Reuse() {
            while (wire.write()) {}
        }

        @Actor
        public void writer(ZZ_Result result) {
            result.r1 = wire.write();
        }

        @Actor
        public void reader(ZZ_Result result) {
            result.r2 = wire.read();
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            wire.giveBack();
        }
    }

    /** A queue that goes to sleep sees the entry, or its writer sees that it must ring. */
    @JCStressTest
    @State
    @Outcome(id = "true, false", expect = FORBIDDEN, desc = "Asleep, and nobody rang.")
    @Outcome(expect = ACCEPTABLE, desc = "Awake, or rung.")
    public static class WakeUp {
        private final RingEnds wire = RingEnds.take();

        @Actor
        public void sleeper(ZZ_Result result) {
            result.r1 = wire.poller.arm();
        }

        @Actor
        public void waker(ZZ_Result result) {
            wire.write();
            result.r2 = wire.near.wakePeer(ShmChannel.WAKE_SOCKET);
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            wire.read();
            wire.far.arm(0);
            wire.giveBack();
        }
    }

    /** Whoever sees a frame's header sees its payload, and never takes an earlier lap's payload for the next header. */
    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "Not there yet.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "There and whole.")
    @Outcome(expect = FORBIDDEN, desc = "The header came before its frame.")
    public static class FramePublication {
        private final RingEnds wire = RingEnds.take();

        @Actor
        public void writer() {
            wire.writeFrame();
        }

        @Actor
        public void reader(ZZ_Result result) {
            result.r1 = wire.frameReader.next() >= 0;
            result.r2 = result.r1 && wire.readFrame();
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            if (!result.r1) {
                wire.readFrame();
            }
            wire.giveBack();
        }
    }

    /** As {@link WakeUp}, for a frame whose writer had dropped its fence and must use it again. */
    @JCStressTest
    @State
    @Outcome(id = "true, false", expect = FORBIDDEN, desc = "Asleep, and nobody rang.")
    @Outcome(expect = ACCEPTABLE, desc = "Awake, or rung.")
    public static class WakeUpAfterBeingAwake {
        private final RingEnds wire = RingEnds.take();

        public WakeUpAfterBeingAwake() {
            wire.beAwakeForAWhile();
        }

        @Actor
        public void sleeper(ZZ_Result result) {
            result.r1 = wire.poller.arm();
        }

        @Actor
        public void waker(ZZ_Result result) {
            wire.writeFrame();
            result.r2 = wire.near.wakePeer(ShmChannel.WAKE_SOCKET);
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            wire.readFrame();
            wire.far.arm(0);
            wire.giveBack();
        }
    }
}
