package weft.conformance.internal;

import java.time.Duration;
import java.util.Iterator;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomGenerator;
import net.jqwik.api.Shrinkable;
import net.jqwik.api.sessions.JqwikSession;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.opentest4j.TestAbortedException;

/** Runs a jqwik property inside a JUnit test, which is what lets it run once for each device and provider. */
public final class Examples {
    private static final int SIZE = 1000;
    private static final Duration SHRINKING = Duration.ofSeconds(5);

    private Examples() {}

    /** Checks seeded examples, and fails with the smallest failing one that it finds in a few seconds. */
    public static <T> void forAll(int tries, Supplier<Arbitrary<T>> examples, ThrowingConsumer<T> property) {
        JqwikSession.run(() -> {
            RandomGenerator<T> generator = examples.get().generator(SIZE, true);
            Random random = new Random(Selection.seed());
            for (int i = Selection.scaled(tries); i > 0; i--) {
                Shrinkable<T> example = generator.next(random);
                Throwable failure = failureOf(property, example);
                if (failure != null) {
                    throw shrink(property, example, failure);
                }
            }
        });
    }

    private static <T> AssertionError shrink(
            ThrowingConsumer<T> property, Shrinkable<T> first, Throwable firstFailure) {
        long deadline = System.nanoTime() + SHRINKING.toNanos();
        Shrinkable<T> smallest = first;
        Throwable failure = firstFailure;
        Iterator<Shrinkable<T>> candidates = first.shrink().iterator();
        while (System.nanoTime() - deadline < 0 && candidates.hasNext()) {
            Shrinkable<T> candidate = candidates.next();
            Throwable again = failureOf(property, candidate);
            if (again != null && again.getClass().equals(firstFailure.getClass())) {
                smallest = candidate;
                failure = again;
                candidates = candidate.shrink().iterator();
            }
        }
        return new AssertionError("seed " + Selection.seed() + " fails for " + smallest.value(), failure);
    }

    private static <T> @Nullable Throwable failureOf(ThrowingConsumer<T> property, Shrinkable<T> example) {
        try {
            property.accept(example.value());
            return null;
        } catch (TestAbortedException e) {
            throw e;
        } catch (Throwable e) {
            return e;
        }
    }

    /** Sizes up to {@code max}, of every order of magnitude, and often right beside a power of two. */
    public static Arbitrary<Integer> sizes(int min, int max) {
        Arbitrary<Integer> exponents = Arbitraries.integers().between(0, 31 - Integer.numberOfLeadingZeros(max));
        return Arbitraries.oneOf(
                        exponents.flatMap(bits -> Arbitraries.integers().between(1 << bits, (2 << bits) - 1)),
                        Combinators.combine(exponents, Arbitraries.integers().between(-1, 1))
                                .as((bits, step) -> (1 << bits) + step))
                .map(size -> Math.clamp(size, min, max));
    }
}
