package weft.dropin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import weft.dropin.programs.timed.ChannelFlood;
import weft.dropin.programs.timed.IdleCrowd;
import weft.dropin.programs.timed.KafkaProducerRate;
import weft.dropin.programs.timed.NettyLatency;
import weft.dropin.programs.timed.SocketEcho;

/** Runs the same programs on loopback TCP and under {@code weft run --require}, in turns, and prints a table. */
public final class Measure {
    private static final List<Trial> TRIALS = List.of(
            new Trial(
                    "socket", SocketEcho.class, "latency", Figure.faster("Socket, 64 B round trip (us)", "micros", 15)),
            new Trial("netty", NettyLatency.class, "", Figure.faster("Netty, 64 B round trip (us)", "micros", 5)),
            new Trial(
                    "channel",
                    ChannelFlood.class,
                    "",
                    Figure.more("SocketChannel, 64 KiB writes (GB/s)", "gigabytes_per_second", 2)),
            new Trial(
                    "connect",
                    SocketEcho.class,
                    "connect",
                    Figure.faster("connect, exchange, close (us)", "micros", 0.5)),
            new Trial(
                    "busy", SocketEcho.class, "busy", Figure.faster("200 busy threads (us a round trip)", "micros", 1)),
            new Trial(
                    "kafka",
                    KafkaProducerRate.class,
                    "",
                    Figure.more("Kafka's producer (records/s)", "records_per_second", 1)),
            new Trial(
                    "idle",
                    IdleCrowd.class,
                    "",
                    Figure.atMost("10,000 idle: CPU (% of a core)", "percent_of_a_core", 1),
                    Figure.atMost("10,000 idle: resident (KiB each)", "kib_each", 64),
                    Figure.atMost("10,000 idle: round trip, with/without", "slowdown", 1.1)));

    private static final String ROW = "%-38s %-28s %-28s %s%n";

    private record Trial(String name, Class<?> program, String mode, Figure... figures) {}

    private interface Verdict {
        String on(double tcp, double weft);
    }

    private record Figure(String title, String key, Verdict verdict) {
        static Figure faster(String title, String key, double target) {
            return new Figure(title, key, (tcp, weft) -> ratio(tcp / weft, target));
        }

        static Figure more(String title, String key, double target) {
            return new Figure(title, key, (tcp, weft) -> ratio(weft / tcp, target));
        }

        static Figure atMost(String title, String key, double limit) {
            return new Figure(title, key, (_, weft) -> "limit " + limit + (weft <= limit ? ": met" : ": MISSED"));
        }

        private static String ratio(double ratio, double target) {
            return String.format(
                    Locale.ROOT, "%.2f x, target %s: %s", ratio, target, ratio >= target ? "met" : "MISSED");
        }
    }

    private Measure() {}

    /** Takes the names of trials, or none for all; {@code -Drounds} is 3 by default. */
    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> known = TRIALS.stream().map(Trial::name).toList();
        List<String> wanted = args.length == 0 ? known : List.of(args);
        if (!known.containsAll(wanted)) {
            System.err.println("name any of " + String.join(", ", known) + ", or nothing for all");
            System.exit(2);
        }
        System.out.printf(ROW, "median (range)", "loopback TCP", "Weft", "Weft's speed");
        for (String name : wanted) {
            compare(TRIALS.get(known.indexOf(name)));
        }
    }

    private static void compare(Trial trial) throws IOException, InterruptedException {
        List<String> tcp = new ArrayList<>();
        List<String> weft = new ArrayList<>();
        for (int round = Integer.getInteger("rounds", 3); round > 0; round--) {
            tcp.addAll(run(trial, List.of()));
            weft.addAll(run(trial, Jvm.weft("run", "--require", "--")));
        }
        for (Figure figure : trial.figures()) {
            double[] onTcp = values(tcp, figure.key());
            double[] onWeft = values(weft, figure.key());
            System.out.printf(
                    ROW,
                    figure.title(),
                    text(onTcp),
                    text(onWeft),
                    figure.verdict().on(median(onTcp), median(onWeft)));
        }
    }

    private static List<String> run(Trial trial, List<String> launcher) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("weft-measure");
        // A heap of fixed size keeps its growth, which depends on the machine's memory, out of the figures.
        List<String> options = List.of("-XX:+UseSerialGC", "-Xmx1g", "-Xmn32m");
        try (Jvm server = new Jvm(folder, launcher, options, trial.program());
                Jvm client = new Jvm(folder, launcher, options, trial.program(), server.port(), trial.mode())) {
            return client.finish();
        } finally {
            try (Stream<Path> files = Files.walk(folder)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    private static double[] values(List<String> lines, String key) {
        return lines.stream()
                .filter(line -> line.startsWith(key + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(key.length())))
                .sorted()
                .toArray();
    }

    private static double median(double[] sorted) {
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
    }

    private static String text(double[] sorted) {
        String number = sorted[0] < 100 ? "%.2f" : "%.0f";
        return String.format(
                Locale.ROOT,
                number + " (" + number + "-" + number + ")",
                median(sorted),
                sorted[0],
                sorted[sorted.length - 1]);
    }
}
