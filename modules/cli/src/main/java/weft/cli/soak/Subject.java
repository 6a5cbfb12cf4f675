package weft.cli.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import weft.cli.mpxyd.MpxydCommand;

/** The inside of a process under test: it obeys {@link Order}s until its input ends. */
final class Subject {
    private static final int DESCRIBED = 3;

    private final Role role;
    private final Map<String, Station> stations = new HashMap<>();
    private final List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans();

    Subject(Role role) {
        this.role = role;
    }

    void run() throws IOException {
        Kernel.dieWithParent();
        Thread.setDefaultUncaughtExceptionHandler(Subject::onUncaught);
        if (role.isDaemon()) {
            Thread.ofPlatform().daemon().start(() -> System.exit(new CommandLine(new MpxydCommand()).execute()));
        }
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = orders.readLine()) != null; ) {
            obey(line.split(" ", -1));
        }
    }

    private void obey(String[] words) throws IOException {
        switch (Order.valueOf(words[0])) {
            case OPEN -> {
                Station old = stations.put(words[1], new Station(words[1], role, Long.parseLong(words[2])));
                if (old != null) {
                    old.close();
                }
            }
            case SPLURGE -> station(words[1]).splurge();
            case CALL ->
                station(words[1])
                        .call(
                                Integer.parseInt(words[2]),
                                Role.valueOf(words[3]),
                                Stream.of(words).skip(4).map(Integer::valueOf).toList());
            case FINISH -> stations.values().forEach(Station::finishRound);
            case TICK -> {
                Stream.of(words).map(stations::get).filter(Objects::nonNull).forEach(Station::tick);
                Report.ANSWER.say(stations.values().stream()
                        .flatMap(station -> station.unfinished().stream())
                        .limit(DESCRIBED)
                        .collect(Collectors.joining(" | ")));
            }
            case WEIGH -> {
                HeapBuffers.dropSpares();
                System.gc();
                Report.ANSWER.say(pools.stream()
                        .filter(pool -> pool.getType() == MemoryType.HEAP)
                        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                        .sum());
            }
        }
    }

    private Station station(String pair) {
        return Objects.requireNonNull(stations.get(pair));
    }

    private static void onUncaught(Thread thread, Throwable failure) {
        String what = failure instanceof Finding
                ? failure.getMessage()
                : "uncaught exception: " + failure + " at " + List.of(failure.getStackTrace());
        Report.FOUND.say(what + "; on thread " + thread.getName());
    }
}
