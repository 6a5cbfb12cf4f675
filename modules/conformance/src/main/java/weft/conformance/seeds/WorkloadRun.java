package weft.conformance.seeds;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.CompletionQueue;
import weft.fabric.spi.FabricProvider;

/**
 * Two programs, a few jobs between them, and perhaps some faults. One program blocks in {@link CompletionQueue#await},
 * so that a lost wake-up shows as a stall; the other polls now and then.
 */
final class WorkloadRun {
    /** Shorter than a send to a destroyed queue pair takes to fail, so waiting for that failure is a stall. */
    private static final long PATIENCE = Duration.ofSeconds(4).toNanos();

    private static final long PATIENCE_WITH_FAULTS = Duration.ofMinutes(4).toNanos();

    /** When a program stops waiting for a peer that may have vanished without a word. */
    private static final long PATIENCE_WITH_SILENCE = Duration.ofMinutes(1).toNanos();

    final FabricProvider provider;
    final Simulation simulation;
    final Dice dice;
    final Program client;
    final Program server;
    final HarmfulFaults faults;

    private final Program blocking;
    private final Program polling;
    private final List<Job> jobs = new ArrayList<>();

    interface JobFactory {
        Job create(WorkloadRun run, String name) throws IOException;
    }

    WorkloadRun(FabricProvider provider, Simulation simulation, Supplier<Machine> machines, Workload.Opener opener)
            throws IOException {
        this.provider = provider;
        this.simulation = simulation;
        dice = new Dice(simulation.random());
        server = new Program(simulation, machines.get(), opener, dice);
        client = new Program(simulation, machines.get(), opener, dice);
        blocking = dice.oneIn(2) ? client : server;
        polling = blocking.equals(client) ? server : client;
        faults = new HarmfulFaults(simulation, dice);
    }

    void run(JobFactory factory) throws IOException {
        for (int i = dice.oneIn(3) ? dice.scale(4) : 1; i > 0; i--) {
            jobs.add(factory.create(this, String.valueOf((char) ('A' + jobs.size()))));
        }
        faults.begin(blocking.machine, polling.machine, blocking::poke);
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
        faults.end();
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
        if (faults.silent() && !job.abandoned()) {
            return PATIENCE_WITH_SILENCE;
        }
        return faults.harmful() ? PATIENCE_WITH_FAULTS : PATIENCE;
    }

    private void checkProgress(Job job) {
        if (job.finished() || job.idleNanos() < patience(job)) {
            return;
        }
        if (!faults.silent() || job.abandoned()) {
            throw new AssertionError("nothing has moved for " + job.idleNanos() / 1_000_000 + " ms: " + job);
        }
        job.abandon();
        polling.poke();
    }
}
