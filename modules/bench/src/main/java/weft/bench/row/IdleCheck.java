package weft.bench.row;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** The CPU that two processes use while a reader waits on each of their connections. */
public final class IdleCheck extends Check {
    private static final int CONNECTIONS = 100;
    private static final Duration SETTLE = Duration.ofSeconds(2);
    private static final Duration WATCH = Duration.ofSeconds(5);

    public IdleCheck() {
        super("idle", "CPU with " + CONNECTIONS + " idle connections, each with a blocked reader");
    }

    @Override
    List<Finding> run() throws IOException, InterruptedException {
        try (BenchProcess server = BenchProcess.start(BenchProcess.java(IdleCheck.class));
                BenchProcess client = BenchProcess.start(BenchProcess.java(IdleCheck.class, server.readLine()))) {
            client.readLine();
            Thread.sleep(SETTLE);
            Duration serverBefore = server.cpuTime();
            Duration clientBefore = client.cpuTime();
            Thread.sleep(WATCH);
            return List.of(
                    new Finding("listener", percent(server.cpuTime().minus(serverBefore)), 1, "% of a core"),
                    new Finding("connector", percent(client.cpuTime().minus(clientBefore)), 1, "% of a core"));
        }
    }

    private static double percent(Duration used) {
        return 100.0 * used.toNanos() / WATCH.toNanos();
    }

    /** Echoes; or, given an address, connects to it, uses each connection once and then waits on them all. */
    static void main(String[] args) throws IOException {
        if (args.length == 0) {
            Server server = Weft.listen(ANY_PORT);
            IO.println(server.address());
            Thread.ofVirtual()
                    .start(() ->
                            orExit(() -> server.serve(client -> client.input().transferTo(client.output()))));
        } else {
            for (int i = 0; i < CONNECTIONS; i++) {
                Connection connection = Weft.connect(args[0], Duration.ofSeconds(10));
                connection.output().write(1);
                connection.input().skipNBytes(1);
                Thread.ofVirtual().start(() -> orExit(() -> connection.input().skipNBytes(1)));
            }
            IO.println("ready");
        }
        IO.readln();
    }

    private interface Task {
        void run() throws IOException;
    }

    /** A process whose connections had failed would be idle too, so it must not live to be measured. */
    private static void orExit(Task task) {
        try {
            task.run();
        } catch (IOException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }
}
