package weft.dropin.programs.timed;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import weft.dropin.programs.Programs;

/**
 * A client's part in a measurement. It warms up, and then takes a round for each byte of its input, so that two warm
 * programs can be timed in turns. It prints {@link Programs#READY} whenever it waits.
 */
final class Rounds {
    /** How long a round lasts, unless it is a fixed amount of work. */
    static final long NANOS = 1_000_000_000L;

    /** The longest warm-up that a small program needs. */
    static final long WARM_SECONDS = 20;

    private static final long QUIET_COMPILER_MILLIS = 20;
    private static final int QUIET_ROUNDS = 2;

    interface Round {
        /** Returns the figure. */
        double take() throws Exception;
    }

    interface Step {
        void run() throws IOException;
    }

    private Rounds() {}

    /** The mean microseconds of a step that is repeated for so long. */
    static double micros(long nanos, Step step) throws IOException {
        long start = System.nanoTime();
        long steps = 0;
        long elapsed;
        do {
            step.run();
            steps++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < nanos);
        return elapsed / 1e3 / steps;
    }

    /** Takes rounds until the compiler, which has no core to itself, is nearly idle. */
    static void warmUp(long mostSeconds, Round round) throws Exception {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long start = System.nanoTime();
        for (int quiet = 0; quiet < QUIET_ROUNDS && System.nanoTime() - start < mostSeconds * NANOS; ) {
            long before = compiler.getTotalCompilationTime();
            double figure = round.take();
            long compiling = compiler.getTotalCompilationTime() - before;
            quiet = compiling <= QUIET_COMPILER_MILLIS ? quiet + 1 : 0;
            System.out.printf("warming: %.2f, with %d ms of compiling%n", figure, compiling);
        }
    }

    /** Prints the figure of each round that is asked for, and exits when the input ends. */
    static void offer(String name, Round round) throws Exception {
        for (System.out.println(Programs.READY); System.in.read() >= 0; System.out.println(Programs.READY)) {
            System.out.println(name + " " + round.take());
        }
        System.exit(0);
    }

    static void warmUpAndOffer(String name, Round round) throws Exception {
        warmUp(WARM_SECONDS, round);
        offer(name, round);
    }
}
