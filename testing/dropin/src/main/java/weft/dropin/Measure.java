package weft.dropin;

import static weft.dropin.Figure.Target.AT_MOST;
import static weft.dropin.Figure.Target.AT_MOST_MORE;
import static weft.dropin.Figure.Target.FASTER;
import static weft.dropin.Figure.Target.MORE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import weft.dropin.programs.timed.ChannelFlood;
import weft.dropin.programs.timed.IdleCrowd;
import weft.dropin.programs.timed.KafkaProducerRate;
import weft.dropin.programs.timed.NettyLatency;
import weft.dropin.programs.timed.Requests;
import weft.dropin.programs.timed.SocketEcho;

/**
 * Runs the same programs on loopback TCP and under {@code weft run}. Once both are warm they take rounds in
 * turns; a trial of a new process starts both ends anew for each round. It prints a Markdown table of medians and ranges, in which each speed is the ratio within one round.
 */
public final class Measure {
    /** The trials that time a new process. */
    private static final List<String> COLD = List.of("first", "burst");

    private static final List<Trial> TRIALS = List.of(
            new Trial(
                    "first",
                    Requests.class,
                    new Figure("A new process's first answer, from `main`", "answer", " ms", FASTER, 0.67),
                    new Figure("Its next 10,000 requests, at 10,000 a second: median", "median", " µs", FASTER, 1),
                    new Figure("Their p99", "p99", " µs", FASTER, 0.5)),
            new Trial(
                    "burst",
                    Requests.class,
                    new Figure("300 connects at once in a new process", "millis", " ms", FASTER, 0.8)),
            paced("paced", "0.3 ms"),
            paced("slow", "5 ms"),
            new Trial("socket", SocketEcho.class, time("`Socket`, 64 B round trip", 25)),
            new Trial("netty", NettyLatency.class, time("Netty echo, 64 B round trip", 10)),
            new Trial(
                    "channel",
                    ChannelFlood.class,
                    new Figure("`SocketChannel`, 64 KiB writes", "gigabytes_per_second", " GB/s", MORE, 4)),
            new Trial("connect", SocketEcho.class, time("Connect, one exchange, close; again and again", 0.8)),
            new Trial("busy", SocketEcho.class, time("200 busy threads, for each round trip", 1)),
            new Trial(
                    "kafka",
                    KafkaProducerRate.class,
                    new Figure("Kafka's producer benchmark, 1,000 B records", "records_per_second", " /s", MORE, 1)),
            new Trial(
                    "idle",
                    IdleCrowd.class,
                    new Figure(
                            "10,000 idle connections: the busier process",
                            "percent_of_a_core",
                            "% of a core",
                            AT_MOST,
                            1),
                    new Figure("Resident for each, in the larger process", "kib_each", " KiB", AT_MOST_MORE, 4),
                    new Figure(
                            "A round trip on their selector, over one on an empty one", "slowdown", "", AT_MOST, 1.1)));

    private static final int ROUNDS = Math.max(1, Integer.getInteger("rounds", 5));

    /** The client is given the name, after the server's port. */
    private record Trial(String name, Class<?> program, Figure... figures) {}

    private static Figure time(String title, double target) {
        return new Figure(title, "micros", " µs", FASTER, target);
    }

    private static Trial paced(String name, String gap) {
        return new Trial(
                name,
                Requests.class,
                new Figure("Warm, a request every " + gap + ": median", "median", " µs", FASTER, 1),
                new Figure("Their p99", "p99", " µs", FASTER, 1),
                new Figure("The server's CPU for each", "cpu", " µs", FASTER, 0.8));
    }

    private Measure() {}

    /** Takes the names of trials, or none for all; {@code -Drounds} is 5 by default. */
    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> known = TRIALS.stream().map(Trial::name).toList();
        List<String> wanted = args.length == 0 ? known : List.of(args);
        if (!known.containsAll(wanted)) {
            System.err.println("name any of " + String.join(", ", known) + ", or nothing for all");
            System.exit(2);
        }
        System.out.println(Figure.HEADING);
        for (String name : wanted) {
            compare(TRIALS.get(known.indexOf(name)));
        }
    }

    private static void compare(Trial trial) throws IOException, InterruptedException {
        List<String> ofTcp = new ArrayList<>();
        List<String> ofWeft = new ArrayList<>();
        List<String> launcher = Jvm.weft("run", "--");
        if (COLD.contains(trial.name())) {
            for (int round = 1; round <= ROUNDS; round++) {
                ofTcp.addAll(runAnew(trial, List.of()));
                ofWeft.addAll(runAnew(trial, launcher));
            }
        } else {
            try (Contender tcp = new Contender();
                    Contender weft = new Contender()) {
                Jvm onTcp = tcp.warmUp(trial.program(), trial.name(), List.of());
                Jvm onWeft = weft.warmUp(trial.program(), trial.name(), launcher);
                for (int round = 1; round <= ROUNDS; round++) {
                    onTcp.takeRound(round);
                    onWeft.takeRound(round);
                }
                ofTcp.addAll(onTcp.finish());
                ofWeft.addAll(onWeft.finish());
            }
        }
        for (Figure figure : trial.figures()) {
            System.out.println(figure.row(trial.name(), values(ofWeft, figure.key()), values(ofTcp, figure.key())));
        }
    }

    private static List<String> runAnew(Trial trial, List<String> launcher) throws IOException, InterruptedException {
        try (Contender contender = new Contender()) {
            return contender.start(trial.program(), trial.name(), launcher).finish();
        }
    }

    private static double[] values(List<String> lines, String key) {
        return lines.stream()
                .filter(line -> line.startsWith(key + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(key.length())))
                .toArray();
    }
}
