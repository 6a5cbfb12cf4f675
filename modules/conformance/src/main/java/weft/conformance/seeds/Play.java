package weft.conformance.seeds;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import weft.conformance.Trial;
import weft.device.sim.Simulation;
import weft.fabric.CompletionQueue;

/**
 * Two programs, a few jobs between them, and perhaps some trouble. One program blocks in {@link CompletionQueue#await},
 * so that a lost wake-up shows as a stall; the other polls now and then.
 */
final class Play {
    /** Less than a send to a destroyed queue pair takes to fail, so that waiting for that counts as a stall. */
    private static final long PATIENCE = Duration.ofSeconds(4).toNanos();

    private static final long PATIENCE_IN_TROUBLE = Duration.ofMinutes(4).toNanos();

    /** When a program stops waiting for a peer that may have vanished without a word. */
    private static final long PATIENCE_WITH_SILENCE = Duration.ofMinutes(1).toNanos();

    final Trial trial;
    final Simulation simulation;
    final Dice dice;
    final Program client;
    final Program server;
    final Trouble trouble;

    private final Program blocking;
    private final Program polling;
    private final List<Job> jobs = new ArrayList<>();

    interface Casting {
        Job create(Play play, String name) throws IOException;
    }

    private Play(Trial trial) throws IOException {
        this.trial = trial;
        simulation = trial.simulation();
        dice = new Dice(trial.random());
        server = new Program(trial, dice);
        client = new Program(trial, dice);
        blocking = dice.oneIn(2) ? client : server;
        polling = blocking.equals(client) ? server : client;
        trouble = new Trouble(simulation, dice);
    }

    static void run(Trial trial, Casting casting) throws IOException {
        Play play = new Play(trial);
        for (int i = play.dice.oneIn(3) ? play.dice.scale(4) : 1; i > 0; i--) {
            play.jobs.add(casting.create(play, String.valueOf((char) ('A' + play.jobs.size()))));
        }
        play.run();
    }

    private void run() throws IOException {
        trouble.begin(blocking.machine, polling.machine, blocking::poke);
        polling.startPolling(this::onPolled);
        blocking.step();
        while (!finished()) {
            int count = blocking.await(nanosToDeadline());
            jobs.forEach(this::checkProgress);
            blocking.deliver(count);
            blocking.step();
        }
        polling.stop();
        blocking.stop();
        trouble.end();
    }

    private void onPolled() {
        if (finished()) {
            blocking.poke();
        }
    }

    private boolean finished() {
        return jobs.stream().allMatch(Job::finished);
    }

    private long nanosToDeadline() {
        return jobs.stream()
                .filter(job -> !job.finished())
                .mapToLong(job -> patience(job) - job.idleNanos())
                .min()
                .orElse(0);
    }

    private long patience(Job job) {
        if (trouble.silent() && !job.abandoned()) {
            return PATIENCE_WITH_SILENCE;
        }
        return trouble.harmful() ? PATIENCE_IN_TROUBLE : PATIENCE;
    }

    private void checkProgress(Job job) {
        if (job.finished() || job.idleNanos() < patience(job)) {
            return;
        }
        if (!trouble.silent() || job.abandoned()) {
            throw new AssertionError("nothing has moved for " + job.idleNanos() / 1_000_000 + " ms: " + job);
        }
        job.abandon();
        polling.poke();
    }
}
