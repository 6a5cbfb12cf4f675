package weft.conformance.seeds;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Testbed;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** A machine's fabric and completion queue, and the actors that share them. Each operation must complete exactly once. */
final class Program {
    private static final long LONGEST_PAUSE_NANOS = 1_000_000_000;

    final Machine machine;
    final Fabric fabric;
    final CompletionQueue queue;

    private final Simulation simulation;
    private final Dice dice;
    private final Completions batch;
    private final List<Actor> actors = new ArrayList<>();
    private final Map<Long, Actor.Handler> expected = new HashMap<>();
    private @Nullable Runnable afterPoll;
    private long lastContext;
    private long lastMove;
    private long lastTimer;
    private boolean stopped;

    Program(Simulation simulation, Machine machine, Workload.Opener opener, Dice dice) throws IOException {
        this.simulation = simulation;
        this.dice = dice;
        this.machine = machine;
        fabric = opener.open(machine, dice.oneIn(4) ? Map.of("send_depth", Integer.toString(dice.scale(8))) : Map.of());
        queue = fabric.createQueue(1024);
        batch = Completions.withCapacity(dice.scale(16));
        fabric.connections().subscribe(_ -> poke());
    }

    void add(Actor actor) {
        actors.add(actor);
    }

    long nextContext() {
        return ++lastContext;
    }

    void expect(long context, Actor.Handler handler) {
        expected.put(context, handler);
    }

    /** Makes the program poll again soon. Safe to call from inside the fabric. */
    void poke() {
        if (afterPoll != null) {
            pollAfter(1000);
        } else {
            simulation.schedule(Duration.ZERO, queue::wakeUp);
        }
    }

    int await(long nanos) throws FabricException {
        return queue.await(batch, nanos);
    }

    void startPolling(Runnable listener) {
        afterPoll = listener;
        poke();
    }

    private void pollAfter(long nanos) {
        long timer = ++lastTimer;
        simulation.schedule(Duration.ofNanos(nanos), () -> {
            if (timer == lastTimer && !stopped && machine.alive()) {
                poll();
            }
        });
    }

    private void poll() {
        long timer = lastTimer;
        try {
            int count = queue.poll(batch);
            deliver(count);
            if (step() || count > 0) {
                lastMove = simulation.nanoTime();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (timer == lastTimer) {
            long idle = Math.min(simulation.nanoTime() - lastMove, LONGEST_PAUSE_NANOS);
            pollAfter(idle + dice.scale(20_000));
        }
        Objects.requireNonNull(afterPoll).run();
    }

    void deliver(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            Actor.Handler handler = expected.remove(batch.context(i));
            if (handler == null) {
                throw new AssertionError(machine + " got a " + batch.kind(i) + " twice, or for nothing that it posted");
            }
            handler.handle(batch, i);
        }
    }

    /** Runs the actors until all must wait, and returns whether any made progress. */
    boolean step() throws IOException {
        boolean any = false;
        for (boolean moved = true; moved; any |= moved) {
            moved = false;
            for (Actor actor : actors) {
                moved |= actor.step();
            }
        }
        return any;
    }

    void stop() throws IOException {
        stopped = true;
        if (machine.alive()) {
            deliver(queue.poll(batch));
        }
    }

    Address anyPort() {
        return Testbed.Place.on(machine).anyPort(fabric.provider());
    }
}
