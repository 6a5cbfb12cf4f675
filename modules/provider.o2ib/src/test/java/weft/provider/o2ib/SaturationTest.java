package weft.provider.o2ib;

import java.io.IOException;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import weft.device.sim.Hazard;
import weft.fabric.FabricException;
import weft.provider.o2ib.World.Pair;
import weft.provider.o2ib.World.Program;

/**
 * Two sides saturate each other in the simulator. The seeds go through every queue depth, the small ones most often.
 * {@code -Dweft.o2ib.seeds=N} and {@code -Dweft.o2ib.first=N} choose other seeds; a single one is traced.
 */
class SaturationTest {
    private static final long FIRST = Long.getLong("weft.o2ib.first", 0);
    private static final int SEEDS = Integer.getInteger("weft.o2ib.seeds", 400);
    // Less than any time-out or keepalive, so that neither can hide a deadlock.
    private static final Duration HEALTHY = Duration.ofSeconds(10);

    @Test
    @Timeout(600)
    void everySeedPasses() {
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            try (World world = new World(seed)) {
                play(world, seed);
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError("replay it with -Dweft.o2ib.first=" + seed + " -Dweft.o2ib.seeds=1: " + e, e);
            }
        }
    }

    private static void play(World world, long seed) throws IOException {
        RandomGenerator random = world.simulation.random();
        if (SEEDS == 1) {
            world.simulation.trace(IO::println);
        }
        int depth = (int) (seed % 50 == 49 ? 1 + seed / 50 % 255 : 1 + seed % 9);
        boolean nodes = random.nextInt(3) == 0;
        boolean harm = nodes && random.nextInt(3) == 0;
        for (Hazard hazard : Hazard.values()) {
            // The one would lower the depth. The other's pauses grow with a queue's length, until time runs out.
            boolean suitsDepth = depth < 8 || (hazard != Hazard.SMALL_QUEUES && hazard != Hazard.RECEIVER_NOT_READY);
            if ((harm || hazard.harmless()) && suitsDepth && random.nextInt(3) == 0) {
                world.simulation.inject(hazard);
            }
        }
        int version = depth <= 8 && random.nextBoolean() ? 1 : 2;
        Program one = start(world, "10.0.0.1", version, depth);
        Program other = start(world, "10.0.0.2", version == 2 ? version : random.nextInt(1, 3), depth);
        int[] forth = Load.lengths(random, 2 * depth + random.nextInt(4, 12));
        int[] back = Load.lengths(random, 2 * depth + random.nextInt(4, 12));
        if (nodes) {
            NodeLoad first = new NodeLoad(one, random, other.at(987), forth, harm);
            NodeLoad second = new NodeLoad(other, random, one.at(987), back, harm);
            first.other = second;
            second.other = first;
            run(world, first, second, harm ? Duration.ofMinutes(10) : HEALTHY);
        } else {
            Pair pair = one.connect(other, World.MESSAGES);
            int holder = random.nextInt(3);
            Load first = new EndpointLoad(one, random, pair.near(), forth, back, holder == 0);
            run(world, first, new EndpointLoad(other, random, pair.far(), back, forth, holder == 1), HEALTHY);
            pair.near().close();
            pair.far().closeAndWait();
            pair.near().closeAndWait();
        }
    }

    private static Program start(World world, String address, int version, int depth) throws FabricException {
        RandomGenerator random = world.simulation.random();
        return world.start(
                world.simulation.addMachine(address),
                random.nextBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                "version=" + version,
                "peer_credits=" + depth,
                "checksum=" + (random.nextInt(8) == 0));
    }

    private static void run(World world, Load one, Load other, Duration limit) throws FabricException {
        long deadline = world.simulation.nanoTime() + limit.toNanos();
        while (!one.isOver() || !other.isOver()) {
            one.advance();
            other.advance();
            // A few events, but no leap to a far timer while a program has yet to act.
            int[] events = {world.simulation.random().nextInt(1, 8)};
            world.simulation.runUntil(() -> events[0]-- <= 0, limit.dividedBy(10_000));
            if (world.simulation.nanoTime() > deadline) {
                throw new AssertionError("stuck: " + one.program.connections() + other.program.connections());
            }
        }
    }
}
