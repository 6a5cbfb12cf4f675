package weft.conformance.seeds;

import java.util.ArrayList;
import java.util.List;

/** A task that actors on both programs share. The seed fails if the task stalls before it has finished. */
abstract class Job {
    final WorkloadRun run;
    final String name;
    final List<Actor> actors = new ArrayList<>();

    private long lastMove;
    private boolean abandoned;

    Job(WorkloadRun run, String name) {
        this.run = run;
        this.name = name;
    }

    final void moved() {
        lastMove = run.simulation.nanoTime();
    }

    final long idleNanos() {
        return run.simulation.nanoTime() - lastMove;
    }

    final boolean finished() {
        return actors.stream().allMatch(Actor::finished);
    }

    /** Makes the actors stop waiting for each other, and close. */
    final void abandon() {
        run.simulation.note(() -> name + " is abandoned");
        abandoned = true;
        moved();
    }

    final boolean abandoned() {
        return abandoned;
    }

    @Override
    public final String toString() {
        return actors.toString();
    }
}
