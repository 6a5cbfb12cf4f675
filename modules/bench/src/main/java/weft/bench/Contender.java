package weft.bench;

import java.io.IOException;
import java.util.List;
import java.util.OptionalDouble;

/** One side of a comparison. Each measurement starts fresh processes. */
record Contender(String name, Measurement measurement) {
    interface Measurement {
        Sample take() throws IOException, InterruptedException;
    }

    /** A figure, and for Weft the bytes that it allocated for each operation. */
    record Sample(double value, OptionalDouble allocated) {
        static Sample of(double value) {
            return new Sample(value, OptionalDouble.empty());
        }
    }

    Contender named(String other) {
        return new Contender(other, measurement);
    }

    /** A command whose last line of output is the figure. */
    static Contender printing(String name, List<String> command) {
        return new Contender(name, () -> {
            try (Child child = Child.start(command)) {
                return Sample.of(Double.parseDouble(child.result()));
            }
        });
    }
}
