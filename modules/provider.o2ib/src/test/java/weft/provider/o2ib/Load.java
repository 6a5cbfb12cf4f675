package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import weft.fabric.FabricException;
import weft.provider.o2ib.World.Done;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.wire.O2ibWire;

/** One side's part in a seed: it posts as fast as it may, and checks each completion. */
abstract class Load {
    static final int LONGEST = 12_000;
    /** What is sent: each operation takes its bytes from an offset of its own. */
    static final MemorySegment PATTERN = World.segment(LONGEST + 4096, 1).asReadOnly();

    final Program program;
    final RandomGenerator random;

    Load(Program program, RandomGenerator random) {
        this.program = program;
        this.random = random;
    }

    /** Sizes on both sides of the largest IMMEDIATE; a seed may have only one of the two sorts. */
    static int[] lengths(RandomGenerator random, int count) {
        int largeInEight = List.of(0, 1, 4, 8).get(random.nextInt(4));
        int[] lengths = new int[count];
        Arrays.setAll(lengths, _ -> {
            if (random.nextInt(8) < largeInEight) {
                return random.nextInt(O2ibWire.LARGEST_IMMEDIATE, LONGEST);
            }
            return random.nextInt(random.nextInt(4) == 0 ? O2ibWire.LARGEST_IMMEDIATE : 100);
        });
        return lengths;
    }

    static void checkBytes(MemorySegment actual, int number, int length) {
        if (MemorySegment.mismatch(actual, 0, length, PATTERN, number, number + (long) length) >= 0) {
            throw new AssertionError("the bytes of operation " + number + " are wrong");
        }
    }

    final void advance() throws FabricException {
        post();
        for (Done done = program.next(Duration.ZERO); done != null; done = program.next(Duration.ZERO)) {
            onDone(done);
            post();
        }
    }

    abstract void post();

    abstract void onDone(Done done) throws FabricException;

    abstract boolean isOver();
}
