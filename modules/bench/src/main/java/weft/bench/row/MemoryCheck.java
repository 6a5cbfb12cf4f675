package weft.bench.row;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/** The shared memory of connections that take turns. Both ends are in one process, so each page counts twice. */
public final class MemoryCheck extends Check {
    private static final int CONNECTIONS = 300;
    private static final int ROUNDS = 100;
    private static final int SIZE = 16 * 1024;
    private static final Duration IDLE = Duration.ofSeconds(4);

    public MemoryCheck() {
        super(
                "memory",
                "Shared memory of " + CONNECTIONS + " connections that take turns at 16 KiB, both ends counted");
    }

    @Override
    List<Finding> run() throws IOException, InterruptedException {
        try (BenchProcess both = BenchProcess.start(BenchProcess.java(MemoryCheck.class))) {
            double busy = Double.parseDouble(both.readLine());
            Thread.sleep(IDLE);
            return List.of(
                    new Finding("busy", busy * 1024 / 1e6, 64, "MB"),
                    new Finding("idle", (double) sharedKibibytes(both.process().pid()) / CONNECTIONS, 64, "KiB each"));
        }
    }

    private static long sharedKibibytes(long pid) throws IOException {
        return Long.parseLong(BenchProcess.status(pid, "RssShmem").replaceAll("\\D", ""));
    }

    /** Prints the most KiB that it held after any round, and then stays idle. */
    static void main() throws IOException, InterruptedException, ExecutionException {
        List<Connection> ends = new ArrayList<>();
        try (Server server = Weft.listen(ANY_PORT)) {
            while (ends.size() < 2 * CONNECTIONS) {
                var accepted = new FutureTask<>(server::accept);
                Thread.ofVirtual().start(accepted);
                ends.add(Weft.connect(server.address().toString(), Duration.ofSeconds(30)));
                ends.add(accepted.get());
            }
            byte[] message = new byte[SIZE];
            long most = 0;
            for (int round = 0; round < ROUNDS; round++) {
                for (int i = 0; i < ends.size(); i++) {
                    ends.get(i).output().write(message);
                    ends.get(i ^ 1).input().readNBytes(message, 0, SIZE);
                }
                most = Math.max(most, sharedKibibytes(ProcessHandle.current().pid()));
            }
            IO.println(most);
            IO.readln();
        }
    }
}
