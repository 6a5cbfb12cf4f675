package weft.bench.row;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import weft.bench.process.BenchProcess;

/** The two processes of an {@link EchoProgram}. */
final class EchoPair implements AutoCloseable {
    private final BenchProcess server;
    private final BenchProcess client;

    /** A median round trip, and the CPU time of both processes for each request. */
    record Cost(double roundTripNanos, double cpuNanos) {}

    EchoPair(String transport, boolean onOneCore) throws IOException {
        List<String> command = BenchProcess.java(EchoProgram.class, transport);
        List<String> placed = onOneCore ? BenchProcess.onOneCore(command) : command;
        server = BenchProcess.start(placed);
        client = BenchProcess.start(BenchProcess.with(placed, server.readLine()));
    }

    Cost exchange(Duration time, Duration pause) throws IOException {
        long before = cpuNanos();
        long[] answer = ask("exchange", time.toNanos(), pause);
        return new Cost((double) answer[1], (double) (cpuNanos() - before) / (double) answer[0]);
    }

    long hopsToRecover(int times, Duration pause) throws IOException {
        return ask("recover", times, pause)[1];
    }

    private long[] ask(String what, long amount, Duration pause) throws IOException {
        client.tell(what + " " + amount + " " + pause.toNanos());
        return Stream.of(client.readLine().split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    /** The scheduler counts each thread's time exactly, whereas a process's total comes in ticks of 10 ms. */
    private long cpuNanos() throws IOException {
        long total = 0;
        for (BenchProcess process : List.of(server, client)) {
            try (Stream<Path> threads =
                    Files.list(Path.of("/proc/" + process.process().pid() + "/task"))) {
                for (Path thread : threads.toList()) {
                    total += Long.parseLong(
                            Files.readString(thread.resolve("schedstat")).split(" ", -1)[0]);
                }
            }
        }
        return total;
    }

    @Override
    public void close() {
        client.close();
        server.close();
    }
}
