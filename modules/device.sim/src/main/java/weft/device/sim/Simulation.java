package weft.device.sim;

import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import weft.device.Host;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNetwork;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/**
 * A world of {@link Machine}s that runs on the thread that created it. Time passes only inside {@link #step}, the
 * {@code run} methods and {@link Host#park}, so a blocking call works, and a loop that only polls never ends. The same
 * seed and the same calls give the same run.
 *
 * {@snippet :
 * try (Simulation simulation = Simulation.withSeed(42)) {
 *     simulation.inject(Hazard.DELAYS, Hazard.REORDERED_COMPLETIONS);
 *     DeviceProvider server = simulation.addMachine("10.0.0.1").device();
 *     DeviceProvider client = simulation.addMachine("10.0.0.2").device();
 * }
 * }
 *
 * <p>Whatever a background task throws, and any breach of the device contract, is thrown at once and again by every
 * later step, so that code which catches it cannot hide it.
 */
public final class Simulation implements AutoCloseable {
    private final SimWorld world;
    private final SimNetwork network;
    private final Personality personality;
    private final RandomGenerator random;
    private final Set<Hazard> injected = EnumSet.noneOf(Hazard.class);

    private Simulation(long seed) {
        world = new SimWorld(seed);
        network = new SimNetwork(world);
        personality = Personality.values()[world.random.nextInt(Personality.values().length)];
        random = world.random.split();
    }

    /** Creates an empty world without hazards. */
    public static Simulation withSeed(long seed) {
        return new Simulation(seed);
    }

    /** Adds a machine whose personality the seed picks, the same for all. */
    public Machine addMachine(String address) {
        return addMachine(address, personality);
    }

    /**
     * Adds a machine. It may take the address of one that was killed or has crashed.
     *
     * @param address an IPv4 or IPv6 literal. Besides, every machine reaches itself at the loopback addresses
     */
    public Machine addMachine(String address, Personality personality) {
        InetAddress parsed = InetAddress.ofLiteral(address);
        SimNode node = network.add(parsed, personality.model());
        world.log(() -> node + " starts with a device like " + personality);
        return new Machine(node, parsed, personality);
    }

    /** Lets these hazards strike from now on, as well as those injected before. */
    public void inject(Hazard... hazards) {
        for (Hazard hazard : hazards) {
            injected.add(hazard);
            world.inject(SimHazard.valueOf(hazard.name()));
        }
        world.log(() -> "hazards: " + injected);
    }

    /** Lets a hazard strike on this percentage of the occasions where it could, in place of its usual rate. */
    public void inject(Hazard hazard, int percent) {
        if (percent < 0 || percent > 100) {
            throw new IllegalArgumentException("a percentage is 0 to 100, not " + percent);
        }
        world.setPercent(SimHazard.valueOf(hazard.name()), percent);
        inject(hazard);
    }

    /** The hazards that may strike now. */
    public Set<Hazard> hazards() {
        return Set.copyOf(injected);
    }

    /** Withdraws every hazard and heals every partition. */
    public void calm() {
        injected.clear();
        world.calm();
        network.healAll();
        world.log(() -> "calm");
    }

    /** Lets nothing pass between two machines. Senders retry for some seconds, and then give up. */
    public void partition(Machine one, Machine other) {
        network.cut(one.node, other.node, true);
        world.log(() -> "partition between " + one + " and " + other);
    }

    /** Ends a {@link #partition}. */
    public void heal(Machine one, Machine other) {
        network.cut(one.node, other.node, false);
        world.log(() -> "healed between " + one + " and " + other);
    }

    /** Virtual nanoseconds since the start. */
    public long nanoTime() {
        return world.now();
    }

    /** Returns a seeded generator for the caller's own choices. */
    public RandomGenerator random() {
        return random;
    }

    /** Runs a task after a virtual delay, on no machine in particular. It must not block. */
    public void schedule(Duration delay, Runnable task) {
        world.after(delay.toNanos(), task);
    }

    /** Moves the clock to the next event and runs it, or returns false if nothing will ever happen. */
    public boolean step() {
        return world.step(Long.MAX_VALUE);
    }

    /** Lets virtual time pass. */
    public void runFor(Duration time) {
        runUntil(() -> false, time);
    }

    /** Runs until the condition holds, testing it after every event, or returns false when the time is up. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        return world.runUntil(condition, limit.toNanos());
    }

    /** Sends a line for everything that happens from now on. Tracing does not change the run. */
    public void trace(Consumer<String> lines) {
        world.trace(lines);
    }

    /** Adds a line of the caller's to the trace. It is not computed unless there is a trace. */
    public void note(Supplier<String> line) {
        world.log(line);
    }

    /** Describes each device object, host and socket that is still open on a live machine. */
    public List<String> leaks() {
        world.rethrow();
        return network.machines().stream()
                .filter(SimNode::alive)
                .flatMap(SimNode::resources)
                .map(SimResource::toString)
                .toList();
    }

    /** Frees all memory that devices allocated, leaked or not. */
    @Override
    public void close() {
        network.machines().stream().flatMap(SimNode::resources).forEach(SimResource::free);
    }
}
