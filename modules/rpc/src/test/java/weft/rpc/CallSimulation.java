package weft.rpc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.device.sim.Hazard;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.CallLoop;
import weft.rpc.transport.Frame;

/**
 * One seed: two clients call a server, while calls are cancelled and time out, programs pause, the network is cut, and
 * the server is killed or closed and then replaced. Each side overwrites a buffer as soon as it has it back, so a late
 * transfer shows as a wrong byte on one side or the other.
 */
final class CallSimulation {
    private static final int CALLS = 12;
    private static final int LARGEST = 600_000;
    static final int SERVER_MEMORY = 2 * CALLS * LARGEST;

    private static final int[] SIZES = {0, 1, 64, 64, 3000, Frame.LONGEST_BODY, Frame.LONGEST_BODY + 1, 40_000, 70_000};
    private static final String[] PROVIDERS = {"scm", "scm", "scm", "scm", "rsocket", "o2ib"};
    private static final String[] NAMES = {"inline", "inline placed", "later", "later placed"};
    private static final Hazard[] HARMFUL = {Hazard.BROKEN_PAIRS, Hazard.RESET_SOCKETS, Hazard.REFUSED_REGISTRATIONS};
    private static final byte REUSED = 0x5a;
    private static final MemorySegment NOISE = MemorySegment.ofArray(Rig.random(LARGEST + 2 * CALLS));
    private static final MemorySegment ALL_REUSED =
            MemorySegment.ofArray(new byte[LARGEST]).fill(REUSED);

    private final Simulation simulation;
    private final RandomGenerator random;
    private final MemorySegment serverMemory;
    private final Consumer<String> outcomes;
    private final Address address;
    private final boolean faulty;
    private final List<Program> programs = new ArrayList<>();
    private final List<ClientEngine> clients = new ArrayList<>();
    private final List<Plan> plans = new ArrayList<>();
    private final Queue<Runnable> due = new ArrayDeque<>();
    private Program serverProgram;
    private ServerEngine server;
    private int scheduled;
    private int completed;

    private final class Program {
        final Machine machine;
        final Fabric fabric;

        @Nullable
        CallLoop loop;

        long pausedUntil;

        Program(Machine machine) throws FabricException {
            this.machine = machine;
            this.fabric = Fabric.builder()
                    .provider(address.provider())
                    .device(machine.device())
                    .open();
        }
    }

    private final class Plan {
        final int index = plans.size();
        final int requestSize = size();
        final int replySize = size();
        final boolean registered = random.nextInt(4) > 0;
        final boolean throwing = random.nextInt(12) == 0;
        final boolean hurried = random.nextInt(5) == 0;
        final boolean cancelled = random.nextInt(4) == 0;
        final MemorySegment request = MemorySegment.ofArray(expectedRequest().toArray(JAVA_BYTE));
        final MemorySegment reply = MemorySegment.ofArray(new byte[replySize]);
        final ClientEngine client = clients.get(random.nextInt(clients.size()));
        final ClientCall call = new ClientCall(
                new Procedure(
                                null,
                                NAMES[random.nextInt(NAMES.length)],
                                address,
                                hurried ? delay(3000) : Duration.ofSeconds(20))
                        .withHeader(new byte[] {(byte) index}),
                request,
                reply);
        int runs;
        int completions;
        int unreleased;

        @Nullable
        Program servedBy;

        MemorySegment expectedRequest() {
            return NOISE.asSlice(index, requestSize);
        }

        MemorySegment expectedReply() {
            return NOISE.asSlice(CALLS + index, replySize);
        }
    }

    CallSimulation(Simulation simulation, MemorySegment serverMemory, Consumer<String> outcomes)
            throws FabricException {
        this.simulation = simulation;
        this.random = simulation.random();
        this.serverMemory = serverMemory;
        this.outcomes = outcomes;
        this.address = new Address(PROVIDERS[random.nextInt(PROVIDERS.length)], null, "10.0.0.1", 7471);
        this.faulty = random.nextInt(3) > 0;
        Stream.of(Hazard.values())
                .filter(hazard -> hazard.harmless() && random.nextBoolean())
                .forEach(simulation::inject);
        this.serverProgram = new Program(simulation.addMachine(address.host()));
        this.server = serve(serverProgram);
        for (int i = 2; i <= 3; i++) {
            var program = new Program(simulation.addMachine("10.0.0." + i));
            var client = new ClientEngine(
                    program.fabric, address, RpcOptions.defaults(), simulation::nanoTime, _ -> {}, Runnable::run);
            program.loop = client.loop;
            assertThat(client.loop.owner.tryAcquire()).isTrue();
            programs.add(program);
            clients.add(client);
        }
    }

    private int size() {
        return random.nextInt(40) == 0 ? LARGEST : SIZES[random.nextInt(SIZES.length)];
    }

    /** Short delays are as likely as long ones. */
    private Duration delay(long mostMicros) {
        return Duration.ofNanos((long) (1000 * Math.pow((double) mostMicros, random.nextDouble())));
    }

    /** Runs a task between turns, because a simulation's own events may not block. */
    private void after(Duration delay, Runnable task) {
        scheduled++;
        simulation.schedule(delay, () -> due.add(task));
    }

    private ServerEngine serve(Program program) throws FabricException {
        var engine = new ServerEngine(
                program.fabric,
                address,
                RpcOptions.defaults(),
                simulation::nanoTime,
                _ -> {},
                task -> after(delay(2000), () -> {
                    if (program.machine.alive()) {
                        task.run();
                    }
                }));
        engine.regions.add(program.fabric.register(serverMemory));
        for (String name : NAMES) {
            PayloadPlacement placement = request -> borrow(program, request, 0, request.size());
            engine.routes.add(
                    name,
                    name.endsWith("placed") ? placement : null,
                    request -> handle(program, request),
                    name.startsWith("inline"));
        }
        engine.start();
        program.loop = engine.loop;
        programs.add(program);
        return engine;
    }

    private MemorySegment borrow(Program program, Request request, int half, int size) {
        Plan plan = plans.get(request.header()[0]);
        MemorySegment memory = plan.registered
                ? serverMemory.asSlice((2L * plan.index + half) * LARGEST, size)
                : MemorySegment.ofArray(new byte[size]);
        plan.servedBy = program;
        plan.unreleased++;
        request.onRelease(() -> {
            plan.unreleased--;
            memory.fill(REUSED);
        });
        return memory;
    }

    private MemorySegment handle(Program program, Request request) throws IOException {
        Plan plan = plans.get(request.header()[0]);
        // An assertion that failed here would only reach the caller as a text.
        plan.runs += request.payload().mismatch(plan.expectedRequest()) < 0 ? 1 : 100;
        if (plan.throwing) {
            throw new IOException("as planned");
        }
        return borrow(program, request, 1, plan.replySize).copyFrom(plan.expectedReply());
    }

    void run() {
        while (plans.size() < CALLS) {
            plans.add(new Plan());
        }
        // Half of the calls follow another, so that they meet a connection that is up.
        plans.subList(0, CALLS / 2).forEach(plan -> after(delay(5000), () -> start(plan)));
        runUntil(() -> completed == CALLS && scheduled == 0);
        simulation.calm();
        int[] open = {clients.size() + 1};
        if (!faulty) {
            runUntil(() -> server.counters.inFlight() == 0);
        }
        clients.forEach(client -> client.close(() -> open[0]--));
        server.close(() -> open[0]--);
        runUntil(() -> open[0] == 0 && scheduled == 0 && programs.size() == clients.size() + 1);
        List.copyOf(programs).forEach(this::exit);
        plans.forEach(this::check);
        assertThat(simulation.leaks()).isEmpty();
    }

    private void runUntil(BooleanSupplier condition) {
        long limit = simulation.nanoTime() + Duration.ofMinutes(5).toNanos();
        for (long idle = 0; !condition.getAsBoolean(); ) {
            if (simulation.nanoTime() > limit) {
                throw new AssertionError("nothing finishes");
            }
            for (Runnable task; (task = due.poll()) != null; idle = 0) {
                scheduled--;
                task.run();
            }
            int before = completed;
            for (Program program : List.copyOf(programs)) {
                if (simulation.nanoTime() >= program.pausedUntil) {
                    Objects.requireNonNull(program.loop).turn(false);
                }
            }
            // The steps grow while nothing completes, so that a time-out of seconds takes few turns.
            idle = completed > before ? 0 : idle;
            long step = 3000 + idle / 8;
            idle += step;
            simulation.runUntil(() -> !due.isEmpty(), Duration.ofNanos(Math.min(step, 200_000_000)));
        }
    }

    private void start(Plan plan) {
        plan.call.callback = () -> onComplete(plan);
        plan.client.startNow(plan.call);
        if (plan.cancelled) {
            after(delay(1000), () -> {
                if (plan.call.accesses > 0) {
                    outcomes.accept("cancelled under a remote access");
                }
                plan.client.cancel(plan.call, "as planned", () -> {});
            });
        }
        if (faulty && random.nextInt(5) == 0) {
            after(delay(1000), this::strike);
        }
    }

    private void onComplete(Plan plan) {
        plan.completions++;
        completed++;
        if (plan.call.failure == null) {
            assertThat(plan.call.replySize).isEqualTo(plan.replySize);
            assertThat(plan.reply.mismatch(plan.expectedReply()))
                    .as("the reply's first wrong byte")
                    .isEqualTo(-1);
        }
        plan.request.fill(REUSED);
        plan.reply.fill(REUSED);
        if (plan.index < CALLS / 2) {
            start(plans.get(plan.index + CALLS / 2));
        }
    }

    private void strike() {
        Program victim = programs.get(random.nextInt(programs.size()));
        Machine serving = serverProgram.machine;
        switch (random.nextInt(6)) {
            case 0 ->
                victim.pausedUntil = simulation.nanoTime() + delay(30_000_000).toNanos();
            case 1 -> simulation.inject(HARMFUL[random.nextInt(HARMFUL.length)]);
            case 2 -> {
                if (!victim.machine.equals(serving)) {
                    simulation.partition(serving, victim.machine);
                    after(delay(30_000_000), () -> simulation.heal(serving, victim.machine));
                }
            }
            case 3 -> replaceServer(Machine::kill);
            case 4 -> replaceServer(Machine::crash);
            default -> replaceServer(null);
        }
    }

    /** Ends the server abruptly, or else in order, and starts another after a while. */
    private void replaceServer(@Nullable Consumer<Machine> abruptly) {
        Program old = serverProgram;
        if (!old.machine.alive() || server.isClosing()) {
            return;
        }
        if (abruptly != null) {
            abruptly.accept(old.machine);
            programs.remove(old);
            after(delay(2_000_000), () -> restart(simulation.addMachine(address.host())));
            return;
        }
        scheduled++;
        server.close(() -> due.add(() -> {
            exit(old);
            restart(old.machine);
        }));
    }

    private void restart(Machine machine) {
        simulation.calm();
        try {
            serverProgram = new Program(machine);
            server = serve(serverProgram);
        } catch (FabricException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void exit(Program program) {
        programs.remove(program);
        try {
            program.fabric.close();
        } catch (UncheckedIOException _) {
            // Both ends close at once, and a last frame may be lost. Each call's outcome is checked.
        }
    }

    private void check(Plan plan) {
        RpcException failure = plan.call.failure;
        String outcome = failure == null ? "replied" : failure.kind() + (failure.mayHaveRun() ? " ran" : "");
        outcomes.accept(outcome);
        boolean excused = failure == null
                || faulty
                || (plan.throwing && failure.kind() == Kind.HANDLER_FAILED)
                || (plan.hurried && failure.kind() == Kind.TIMED_OUT)
                || (plan.cancelled && failure.kind() == Kind.CANCELLED);
        int leastRuns = failure == null || failure.kind() == Kind.HANDLER_FAILED ? 1 : 0;
        int mostRuns = failure == null || failure.mayHaveRun() ? 1 : 0;
        boolean untouched = plan.reply.mismatch(ALL_REUSED.asSlice(0, plan.replySize)) < 0;
        boolean released = plan.unreleased == 0
                || !Objects.requireNonNull(plan.servedBy).machine.alive();
        if (!excused
                || plan.completions != 1
                || plan.runs < leastRuns
                || plan.runs > mostRuns
                || !untouched
                || !released) {
            throw new AssertionError(
                    "call " + plan.index + " ended as " + outcome + " after " + plan.runs + " runs and "
                            + plan.completions + " completions; untouched " + untouched + ", released " + released,
                    failure);
        }
    }
}
