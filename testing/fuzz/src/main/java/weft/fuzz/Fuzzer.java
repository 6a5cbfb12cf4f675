package weft.fuzz;

import static weft.fuzz.Oracles.require;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What Jazzer calls. Targets share a JVM, which is slow to start: an input's first byte says which one it is for. */
public final class Fuzzer {
    // Enough for a simulation and for instrumentation, but not for a buffer of a length that the input chose.
    private static final long HEAP_FOR_ANY_INPUT = 64 << 20;
    private static final long HEAP_FOR_EACH_BYTE = 4096;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final String NAME = System.getProperty("weft.fuzz.name", "");
    private static final List<FuzzTarget> TARGETS = Catalogue.named(NAME);
    private static final long[] INPUTS = new long[TARGETS.size()];
    private static final long[] ACCEPTED = new long[TARGETS.size()];

    private Fuzzer() {}

    /** Writes the seeds into the corpus. One that is refused would leave the fuzzer outside its target. */
    public static void fuzzerInitialize() throws Exception {
        if (TARGETS.isEmpty()) {
            System.err.println("no target is named " + NAME + "; testing/fuzz/run lists them");
            System.exit(2);
        }
        Path corpus = Path.of(System.getProperty("weft.fuzz.corpus", "."));
        for (int index = 0; index < TARGETS.size(); index++) {
            FuzzTarget target = TARGETS.get(index);
            List<byte[]> seeds = target.seeds().call();
            require(!seeds.isEmpty(), "seeds for " + target.name(), "none");
            for (int i = 0; i < seeds.size(); i++) {
                byte[] seed = seeds.get(i);
                require(target.check().accepts(seed.clone()), target.name() + " to accept seed " + i, "a refusal");
                byte[] input = ByteBuffer.allocate(1 + seed.length)
                        .put((byte) index)
                        .put(seed)
                        .array();
                Files.write(corpus.resolve(target.name() + "-" + i), input);
            }
        }
    }

    /** Runs one input. Jazzer reports what it throws, and a hang. */
    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        if (input.length == 0) {
            return;
        }
        int index = Byte.toUnsignedInt(input[0]) % TARGETS.size();
        FuzzTarget target = TARGETS.get(index);
        long most = HEAP_FOR_ANY_INPUT + HEAP_FOR_EACH_BYTE * input.length;
        // Code that runs for the first time is loaded and instrumented on this thread, so only a second excess counts.
        if (allocatedBy(index, input) > most) {
            long again = allocatedBy(index, input);
            require(again <= most, target.name() + " to allocate at most " + most + " bytes", again);
        }
    }

    private static long allocatedBy(int index, byte[] input) throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        INPUTS[index]++;
        if (TARGETS.get(index).check().accepts(Arrays.copyOfRange(input, 1, input.length))) {
            ACCEPTED[index]++;
        }
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    /** Says how the inputs were shared out. */
    public static void fuzzerTearDown() {
        for (int i = 0; i < TARGETS.size(); i++) {
            System.err.printf("%-36s %9d inputs, %9d accepted%n", TARGETS.get(i).name(), INPUTS[i], ACCEPTED[i]);
        }
    }
}
