package weft.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import weft.bench.Contender.Sample;

/** Runs {@code ucx_perftest} between two processes, over UCX's shared-memory transports. */
final class Ucx {
    private static final Map<String, String> SHARED_MEMORY = Map.of("UCX_TLS", "posix,cma,self");

    private Ucx() {}

    static Contender test(String test, Metric metric, int size) {
        return new Contender(
                "UCX " + test, () -> Sample.of(figure(run(test, size, iterations(metric, size)), metric, size)));
    }

    /** Enough for about a second, as Weft is given. */
    private static long iterations(Metric metric, int size) {
        return switch (metric) {
            case LATENCY -> 2_000_000;
            case BANDWIDTH -> (10L << 30) / size;
            case RATE, CONNECT -> 10_000_000;
        };
    }

    private static String run(String test, int size, long iterations) throws IOException, InterruptedException {
        int port = freePort();
        List<String> command = Child.with(List.of("ucx_perftest"), "-p", port);
        try (Child server = Child.start(command, SHARED_MEMORY)) {
            awaitListening(server, port);
            try (Child client = Child.start(
                    Child.with(
                            command,
                            "127.0.0.1",
                            "-f",
                            "-t",
                            test,
                            "-s",
                            size,
                            "-n",
                            iterations,
                            "-w",
                            iterations / 10),
                    SHARED_MEMORY)) {
                String result = client.result();
                server.awaitSuccess();
                return result;
            }
        }
    }

    /** The columns are iterations; median, recent and overall latency; two bandwidths; two rates. */
    static double figure(String result, Metric metric, int size) throws IOException {
        String[] columns = result.strip().split("\\s+", -1);
        if (columns.length != 8) {
            throw new IOException("ucx_perftest printed no result: " + result);
        }
        double perSecond = Double.parseDouble(columns[7]);
        return switch (metric) {
            case LATENCY -> Double.parseDouble(columns[1]);
            case BANDWIDTH -> perSecond * size / 1e9;
            case RATE, CONNECT -> perSecond;
        };
    }

    private static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** Asks the kernel, since the server would take a trial connection for its one client. */
    private static void awaitListening(Child server, int port) throws IOException, InterruptedException {
        String listening = ":%04X 00000000:0000 0A".formatted(port);
        while (!Files.readString(Path.of("/proc/net/tcp")).contains(listening)) {
            if (!server.process().isAlive()) {
                throw new IOException("ucx_perftest ended before it listened on port " + port);
            }
            Thread.sleep(10);
        }
    }
}
