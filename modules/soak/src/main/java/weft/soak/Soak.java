package weft.soak;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import weft.soak.control.ProcessControl;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerOrder;
import weft.soak.control.WorkerRole;
import weft.soak.worker.SoakWorker;
import weft.tool.text.Text;

/**
 * Runs the rounds of a soak. In each round every peer connects to every other on every pair, one process suffers a
 * fault, and then every connection must end. So only that fault can excuse a failure, and each round proves recovery
 * from the round before.
 */
public final class Soak {
    private static final int STEPS_OF_RELIEF = 8;
    private static final int DESCRIPTORS_A_STEP = 12;
    private static final int TICKS_WITHOUT_MEMORY = 12;

    private final List<String> pairs;
    private final boolean hasDaemons;
    private final SplittableRandom random;
    private final Supervisor supervisor;
    private final FailureChecker failures;
    private final LeakChecker leaks = new LeakChecker();
    private String doing = "starting";

    private record Injection(InjectedFault fault, WorkerRole victim) {}

    /**
     * What a soak covers, and for how long.
     *
     * @param pairs providers on devices, such as {@code scm+tcp}
     * @param patience how long a wait may last before it counts as a hang
     * @param cpuPercent the share of one core to use on average
     */
    public record Options(List<String> pairs, long seed, Duration length, Duration patience, int cpuPercent) {}

    /** Makes the command line of a JVM that calls {@link #runWorker}. */
    public interface Launcher {
        List<String> commandLine(List<String> javaOptions, String role);
    }

    private Soak(Options options, Supervisor supervisor, FailureChecker failures) {
        this.pairs = options.pairs();
        this.hasDaemons = pairs.stream().anyMatch(WorkerRole::needsDaemon);
        this.random = new SplittableRandom(options.seed());
        this.supervisor = supervisor;
        this.failures = failures;
    }

    /** Runs a soak and prints its tables. The first violation ends it with an exception. */
    public static void run(Options options, Launcher launcher) throws IOException, InterruptedException {
        var failures = new FailureChecker(options.pairs());
        try (var supervisor = new Supervisor(launcher, options, failures)) {
            Runtime.getRuntime().addShutdownHook(new Thread(supervisor::close));
            var soak = new Soak(options, supervisor, failures);
            System.err.println("seed " + options.seed());
            try {
                soak.runRounds(options.length(), options.cpuPercent());
            } catch (SoakViolation e) {
                supervisor.log().forEach(System.err::println);
                throw new IOException(e.getMessage() + " (seed " + options.seed() + ", " + soak.doing + ")", e);
            } finally {
                failures.print(System.out);
                soak.leaks.print(System.out);
            }
            System.out.println("passed with seed " + options.seed() + ", in "
                    + supervisor.cpu().toSeconds() + " s of processor time");
        }
    }

    /** Runs a worker until its input ends. A worker with a daemon's role runs {@code daemon}, which starts mpxyd. */
    public static void runWorker(String role, Runnable daemon) throws IOException {
        new SoakWorker(WorkerRole.valueOf(role)).run(daemon);
    }

    /** Runs for the given time, and at least until each fault has been injected once. */
    private void runRounds(Duration time, int cpuPercent) throws IOException, InterruptedException {
        long start = System.nanoTime();
        long end = start + time.toNanos();
        boolean first = true;
        for (; first || System.nanoTime() - end < 0; first = false) {
            for (Injection injection : shuffledInjections()) {
                if (first || System.nanoTime() - end < 0) {
                    runRound(injection);
                    long due = start + supervisor.cpu().toNanos() / cpuPercent * 100;
                    while (System.nanoTime() - due < 0 && System.nanoTime() - end < 0) {
                        supervisor.listen(100);
                    }
                }
            }
        }
        doing = "at the end";
        leaks.check();
    }

    private List<Injection> shuffledInjections() {
        var injections = new ArrayList<Injection>();
        for (InjectedFault fault : InjectedFault.values()) {
            injections.add(new Injection(fault, pick(fault, WorkerRole.PEERS, WorkerRole.MORTAL)));
            if (hasDaemons) {
                injections.add(new Injection(fault, pick(fault, WorkerRole.DAEMONS, WorkerRole.MORTAL_DAEMON)));
            }
        }
        Collections.shuffle(injections, random);
        return injections;
    }

    private WorkerRole pick(InjectedFault fault, List<WorkerRole> roles, WorkerRole mortal) {
        List<WorkerRole> fit = roles.stream()
                .filter(role -> fault != InjectedFault.NO_MEMORY || !role.mayOptimise())
                .toList();
        return fault == InjectedFault.KILL ? mortal : fit.get(random.nextInt(fit.size()));
    }

    private void runRound(Injection injection) throws IOException, InterruptedException {
        replaceTheDead();
        int round = failures.beginRound();
        doing = "round " + round + ", before its fault";
        ProcessControl victim = supervisor.get(injection.victim()).control();
        long idleDescriptors = victim.descriptors();
        connectAll(round);
        supervisor.await("no recovery", failures::notFlowing);
        supervisor.tick(pairs); // This burst is in flight when the fault strikes.
        doing = "round " + round + ", " + Text.of(injection.fault()).replace('_', ' ') + " for "
                + injection.victim().label();
        System.err.println(doing);
        failures.beginFault(injection.fault(), injection.victim());
        switch (injection.fault()) {
            case KILL -> kill(injection.victim());
            case STOP -> stop(injection.victim());
            case NO_DESCRIPTORS -> starveOfDescriptors(victim, idleDescriptors);
            case NO_MEMORY -> starveOfMemory(injection.victim());
        }
        WorkerRole.PEERS.stream()
                .filter(supervisor::has)
                .forEach(peer -> supervisor.get(peer).tell(WorkerOrder.FINISH));
        supervisor.tick(pairs);
        supervisor.await("hang", supervisor::unfinished);
        for (Map.Entry<WorkerRole, String> heap :
                supervisor.ask(WorkerOrder.MEASURE_HEAP).entrySet()) {
            if (!heap.getKey().isMortal()) {
                leaks.sample(heap.getKey(), supervisor.get(heap.getKey()).control(), Long.parseLong(heap.getValue()));
            }
        }
    }

    private void replaceTheDead() throws IOException, InterruptedException {
        List<WorkerRole> daemons = hasDaemons ? WorkerRole.DAEMONS : List.of();
        for (WorkerRole role : WorkerRole.values()) {
            if (!supervisor.has(role) && (!role.isDaemon() || hasDaemons)) {
                supervisor.start(role);
                if (role == WorkerRole.MORTAL_DAEMON) { // The mortal peer must reopen its mpxy fabrics.
                    supervisor.ports(WorkerRole.MORTAL).keySet().removeIf(WorkerRole::needsDaemon);
                }
            }
        }
        awaitListening(daemons, 1);
        for (WorkerRole peer : WorkerRole.PEERS) {
            for (String pair : pairs) {
                if (!supervisor.ports(peer).containsKey(pair)) {
                    supervisor.get(peer).tell(WorkerOrder.OPEN, pair, random.nextLong());
                }
            }
        }
        awaitListening(WorkerRole.PEERS, pairs.size());
    }

    private void awaitListening(List<WorkerRole> roles, int count) throws InterruptedException {
        supervisor.await(
                "hang",
                () -> roles.stream()
                        .filter(role -> supervisor.ports(role).size() < count)
                        .map(role -> role.label() + " does not listen")
                        .toList());
    }

    private void connectAll(int round) {
        for (WorkerRole caller : WorkerRole.PEERS) {
            for (WorkerRole callee : WorkerRole.PEERS) {
                if (caller != callee) {
                    supervisor
                            .ports(callee)
                            .forEach((pair, ports) ->
                                    supervisor.get(caller).tell(WorkerOrder.CALL, pair, round, callee, ports));
                }
            }
        }
    }

    private void kill(WorkerRole victim) throws InterruptedException {
        supervisor.kill(victim);
        supervisor.await("hang: a death goes unnoticed", failures::untouched);
    }

    private void stop(WorkerRole victim) throws IOException, InterruptedException {
        int ticks = random.nextInt(1, 10);
        long start = System.nanoTime();
        supervisor.stop(victim);
        for (int i = 0; i < ticks; i++) {
            failures.onTick(Duration.ofNanos(System.nanoTime() - start));
            supervisor.tick(pairs);
        }
        failures.forgetProgress();
        supervisor.await("hang: a stopped process holds up others", () -> {
            failures.onTick(Duration.ofNanos(System.nanoTime() - start));
            return failures.heldUp();
        });
        supervisor.resume(victim);
    }

    /** Allows no new descriptor, and then a few more at a time, so that a set-up fails at each of its steps. */
    private void starveOfDescriptors(ProcessControl victim, long idle) throws IOException, InterruptedException {
        long plenty = victim.limit(ProcessControl.RLIMIT_NOFILE, 3);
        supervisor.await("the fault is not felt", failures::untouched);
        for (long step = 0, limit = idle; step < STEPS_OF_RELIEF; step++) {
            limit += random.nextInt(2 * DESCRIPTORS_A_STEP);
            victim.limit(ProcessControl.RLIMIT_NOFILE, limit);
            supervisor.tick(pairs);
        }
        victim.limit(ProcessControl.RLIMIT_NOFILE, plenty);
    }

    /**
     * Limits the address space to its present size, which is read while the victim is stopped. A lower limit would deny
     * the JVM memory that it has already reserved, and crash it.
     */
    private void starveOfMemory(WorkerRole role) throws IOException, InterruptedException {
        ProcessControl victim = supervisor.get(role).control();
        supervisor.stop(role);
        long limit = victim.status("VmSize") << 10;
        long plenty = victim.limit(ProcessControl.RLIMIT_AS, limit);
        supervisor.resume(role);
        for (int i = 0; i < TICKS_WITHOUT_MEMORY; i++) {
            supervisor.tick(pairs);
        }
        WorkerProcess spender =
                supervisor.get(!role.isDaemon() ? role : role.isMortal() ? WorkerRole.MORTAL : WorkerRole.FIRST);
        failures.untouched().forEach(pair -> spender.tell(WorkerOrder.OVERALLOCATE, pair));
        supervisor.await("the fault is not felt", failures::untouched);
        victim.limit(ProcessControl.RLIMIT_AS, plenty);
    }
}
