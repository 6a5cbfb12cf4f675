package weft.conformance.seeds;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;

/** One program's part in a job: a state machine that never blocks. */
abstract class Actor {
    final Job job;
    final Program program;
    final Dice dice;
    final String name;
    final Queue<Long> sends = new ArrayDeque<>();
    final Queue<Long> receives = new ArrayDeque<>();

    /** Whether the actor has closed everything, and those closes have finished. It then acts no more. */
    boolean closed;

    private final int restlessness;
    private boolean resting;

    /** What to do with a completion. */
    interface Handler {
        void handle(Completions batch, int index) throws IOException;
    }

    Actor(Job job, Program program) {
        this.job = job;
        this.program = program;
        this.dice = job.run.dice;
        this.name = job.name + (program.equals(job.run.client) ? " client" : " server");
        this.restlessness = dice.scale(64) + 1;
        job.actors.add(this);
        program.add(this);
    }

    /** Does one thing, or returns false if it must wait. */
    abstract boolean act() throws IOException;

    final boolean finished() {
        return !program.machine.alive() || (closed && pending() == 0);
    }

    final int pending() {
        return sends.size() + receives.size();
    }

    final boolean step() throws IOException {
        if (resting || closed || finished() || !act()) {
            return false;
        }
        job.moved();
        if (dice.oneIn(restlessness)) {
            resting = true;
            job.run.simulation.schedule(dice.time(Duration.ofMillis(10)), () -> {
                resting = false;
                program.poke();
            });
        }
        return true;
    }

    /** Posts an operation, which must complete after those already in {@code line}. */
    final boolean post(Queue<Long> line, LongPredicate posting, Handler handler) {
        long context = program.nextContext();
        if (!posting.test(context)) {
            return false;
        }
        line.add(context);
        program.expect(context, (batch, i) -> {
            note(() -> "gets "
                    + (batch.kind(i) == CompletionKind.FAILED
                            ? batch.failure(i)
                            : batch.kind(i) + " " + batch.length(i)));
            check(line.remove() == context, "a completion overtook an earlier one");
            job.moved();
            handler.handle(batch, i);
        });
        return true;
    }

    final void note(Supplier<String> line) {
        job.run.simulation.note(() -> name + " " + line.get());
    }

    final void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(name + ": " + otherwise + ": " + job);
        }
    }

    /** Fails the seed, unless a harmful fault or the given circumstance explains the failure. */
    final void excuse(FabricException failure, boolean expected) {
        if (!expected && !job.run.faults.harmful()) {
            throw new AssertionError(name + " failed for no reason: " + job, failure);
        }
    }
}
