package weft.provider.mpxy.wire;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Races on the rings between an mpxy client and its daemon. */
public final class RingStress {
    private RingStress() {}

    /** Both sides of a queue pair with one send slot. A race takes one and gives it back. */
    private static final class Sides {
        private static final Queue<Sides> SPARE = new ConcurrentLinkedQueue<>();

        final MemorySegment memory = Arena.global().allocate(MixRings.bytes(1, 1), 128);
        final MixRings rings = new MixRings(memory, 1, 1);
        final MixRing clientSends = rings.sends();
        final MixRing daemonSends = rings.sends();
        final MixRing clientCompletions = rings.completions();
        final MixRing daemonCompletions = rings.completions();
        private long posted;
        private long served;

        static Sides take() {
            Sides spare = SPARE.poll();
            return spare != null ? spare : new Sides();
        }

        void post() {
            memory.set(JAVA_LONG, clientSends.slot() + MixRings.WORK_ID, ++posted);
            memory.set(JAVA_LONG, clientSends.slot() + MixRings.PAYLOAD, posted);
            clientSends.publish();
        }

        /** Returns whether the post was the one that was due. */
        boolean serve() {
            long payload = memory.get(JAVA_LONG, daemonSends.slot() + MixRings.PAYLOAD);
            long workId = memory.get(JAVA_LONG, daemonSends.slot() + MixRings.WORK_ID);
            daemonSends.advance();
            daemonCompletions.publish();
            return workId == ++served && payload == served;
        }

        void finish() {
            if (daemonSends.isReady()) {
                serve();
            }
            while (clientCompletions.isReady()) {
                clientCompletions.advance();
            }
            rings.ask(MixRings.DAEMON_WORD, MixRings.AWAKE);
            SPARE.add(this);
        }
    }

    /** Whoever sees a stamp sees its post. */
    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "Not there yet.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "There and whole.")
    @Outcome(expect = FORBIDDEN, desc = "The stamp came before its post.")
    public static class Publication {
        private final Sides sides = Sides.take();

        @Actor
        public void client() {
            sides.post();
        }

        @Actor
        public void daemon(ZZ_Result result) {
            result.r1 = sides.daemonSends.isReady();
            result.r2 = result.r1 && sides.serve();
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            sides.finish();
        }
    }

    /** A completion frees its post's slot only when the daemon has read that. */
    @JCStressTest
    @State
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "Not completed yet.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Reused after it was read.")
    @Outcome(expect = FORBIDDEN, desc = "Overwritten under the daemon.")
    public static class Reuse {
        private final Sides sides = Sides.take();

        public Reuse() {
            sides.post();
        }

        @Actor
        public void client(ZZ_Result result) {
            result.r1 = sides.clientCompletions.isReady();
            if (result.r1) {
                sides.post();
            }
        }

        @Actor
        public void daemon(ZZ_Result result) {
            result.r2 = sides.serve();
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            sides.finish();
        }
    }

    /** A daemon that goes to sleep sees the post, or the client sees that it must ring. */
    @JCStressTest
    @State
    @Outcome(id = "true, false", expect = FORBIDDEN, desc = "Asleep, and nobody rang.")
    @Outcome(expect = ACCEPTABLE, desc = "Awake, or signalled.")
    public static class WakeUp {
        private final Sides sides = Sides.take();

        @Actor
        public void sleeper(ZZ_Result result) {
            sides.rings.ask(MixRings.DAEMON_WORD, MixRings.WANTS_DOORBELL);
            result.r1 = !sides.daemonSends.isReady();
        }

        @Actor
        public void waker(ZZ_Result result) {
            sides.post();
            result.r2 = sides.rings.takeRequest(MixRings.DAEMON_WORD) == MixRings.WANTS_DOORBELL;
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            sides.finish();
        }
    }
}
