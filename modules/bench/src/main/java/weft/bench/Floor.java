package weft.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * What two cores can do with no protocol at all. Prints one figure.
 *
 * <p>Threads stand in for processes, since caches cannot tell them apart. Copies use the C
 * library's {@code memcpy}, so that the JVM's own routine is not taken for the limit.
 */
final class Floor {
    enum Kind {
        /** One word each way: microseconds for half a round trip. */
        CACHE_LINE,
        /** Into a ring on one core and out of it on the other, at once: GB/s. */
        TWO_COPIES,
        /** Into the same place again and again, which nobody reads, as a remote write test does: GB/s. */
        ONE_COPY
    }

    private static final int BATCHES = 31;
    private static final int PAGE = 4096;
    private static final int PIECE = 64 << 10;
    private static final int RING_PIECES = 16;
    private static final long FORTH = 0;
    private static final long BACK = 256;

    private static final MemorySegment COUNTERS = Arena.global().allocate(PAGE, PAGE);
    private static final VarHandle COUNTER = JAVA_LONG.varHandle();
    private static final MethodHandle MEMCPY = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("memcpy"),
                    FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.critical(false));

    private Floor() {}

    /** Takes a kind and the size of a message, which for copies is a multiple of 64 KiB. */
    static void main(String[] args) {
        int size = Integer.parseInt(args[1]);
        IO.println(
                switch (Kind.valueOf(args[0])) {
                    case CACHE_LINE -> roundTripNanos() / 2e3;
                    case TWO_COPIES -> PIECE / twoCopyNanos(size / PIECE);
                    case ONE_COPY -> size / oneCopyNanos(size);
                });
    }

    private static double roundTripNanos() {
        onOtherCore(i -> {
            await(FORTH, i);
            publish(BACK, i);
        });
        return medianNanos(50_000, i -> {
            publish(FORTH, i);
            await(BACK, i);
        });
    }

    private static double twoCopyNanos(int pieces) {
        long source = touched(pieces * PIECE);
        long ring = touched(RING_PIECES * PIECE);
        long target = touched(pieces * PIECE);
        onOtherCore(i -> {
            await(FORTH, i);
            copy(target + i % pieces * PIECE, ring + i % RING_PIECES * PIECE, PIECE);
            publish(BACK, i);
        });
        return medianNanos(3_000, i -> {
            await(BACK, i - RING_PIECES);
            copy(ring + i % RING_PIECES * PIECE, source + i % pieces * PIECE, PIECE);
            publish(FORTH, i);
        });
    }

    private static double oneCopyNanos(int size) {
        long source = touched(size);
        long target = touched(size);
        return medianNanos((512 << 20) / size, _ -> copy(target, source, size));
    }

    /** Times steps 1, 2, 3 and so on in batches. The median leaves out those before the JIT is done. */
    private static double medianNanos(int stepsPerBatch, LongConsumer step) {
        double[] batches = new double[BATCHES];
        long next = 1;
        for (int batch = 0; batch < BATCHES; batch++) {
            long start = System.nanoTime();
            for (int i = 0; i < stepsPerBatch; i++) {
                step.accept(next++);
            }
            batches[batch] = (double) (System.nanoTime() - start) / stepsPerBatch;
        }
        Arrays.sort(batches);
        return batches[BATCHES / 2];
    }

    private static void onOtherCore(LongConsumer step) {
        Thread.ofPlatform().daemon().start(() -> {
            for (long i = 1; i < Long.MAX_VALUE; i++) {
                step.accept(i);
            }
        });
    }

    private static void await(long counter, long value) {
        while ((long) COUNTER.getAcquire(COUNTERS, counter) < value) {
            // No pause instruction: it would add its own delay to the floor.
        }
    }

    private static void publish(long counter, long value) {
        COUNTER.setRelease(COUNTERS, counter, value);
    }

    private static long touched(int size) {
        return Arena.global().allocate(size, PAGE).fill((byte) 1).address();
    }

    private static void copy(long to, long from, long length) {
        try {
            MEMCPY.invokeExact(to, from, length);
        } catch (Throwable e) {
            throw new IllegalStateException("memcpy failed", e);
        }
    }
}
