package weft.soak.worker;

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
import weft.soak.control.ProcessControl;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerOrder;
import weft.soak.control.WorkerReport;
import weft.soak.control.WorkerRole;

/** The main loop of a worker, which carries out {@link WorkerOrder}s until its input ends. */
public final class SoakWorker {
    private static final int DESCRIBED = 3;

    private final WorkerRole role;
    private final Map<String, FabricDriver> drivers = new HashMap<>();
    private final List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans();

    public SoakWorker(WorkerRole role) {
        this.role = role;
    }

    /** Carries out orders. A worker with a daemon's role also runs {@code daemon}, on a thread of its own. */
    public void run(Runnable daemon) throws IOException {
        ProcessControl.dieWithParent();
        Thread.setDefaultUncaughtExceptionHandler(SoakWorker::onUncaught);
        if (role.isDaemon()) {
            Thread.ofPlatform().daemon().start(daemon);
        }
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = orders.readLine()) != null; ) {
            obey(line.split(" ", -1));
        }
    }

    private void obey(String[] words) throws IOException {
        switch (WorkerOrder.valueOf(words[0])) {
            case OPEN -> {
                FabricDriver old = drivers.put(words[1], new FabricDriver(words[1], role, Long.parseLong(words[2])));
                if (old != null) {
                    old.close();
                }
            }
            case OVERALLOCATE -> driver(words[1]).overallocate();
            case CALL ->
                driver(words[1])
                        .call(
                                Integer.parseInt(words[2]),
                                WorkerRole.valueOf(words[3]),
                                Stream.of(words).skip(4).map(Integer::valueOf).toList());
            case FINISH -> drivers.values().forEach(FabricDriver::finishRound);
            case TICK -> {
                Stream.of(words).map(drivers::get).filter(Objects::nonNull).forEach(FabricDriver::tick);
                WorkerReport.ANSWER.say(drivers.values().stream()
                        .flatMap(station -> station.unfinished().stream())
                        .limit(DESCRIBED)
                        .collect(Collectors.joining(" | ")));
            }
            case MEASURE_HEAP -> {
                HeapBuffers.dropSpares();
                System.gc();
                WorkerReport.ANSWER.say(pools.stream()
                        .filter(pool -> pool.getType() == MemoryType.HEAP)
                        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                        .sum());
            }
        }
    }

    private FabricDriver driver(String pair) {
        return Objects.requireNonNull(drivers.get(pair));
    }

    private static void onUncaught(Thread thread, Throwable failure) {
        String what = failure instanceof SoakViolation
                ? failure.getMessage()
                : "uncaught exception: " + failure + " at " + List.of(failure.getStackTrace());
        WorkerReport.FOUND.say(what + "; on thread " + thread.getName());
    }
}
