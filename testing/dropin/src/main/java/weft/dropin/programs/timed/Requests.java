package weft.dropin.programs.timed;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import weft.dropin.programs.Programs;

/**
 * Traffic that gains little from Weft, and must lose nothing. After the port, a client takes {@code first}, {@code
 * burst}, {@code paced} or {@code slow}.
 */
public final class Requests {
    private static final int SIZE = 64;
    private static final int FIRST_REQUESTS = 10_000;
    private static final int BURST = 300;

    private Requests() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        long start = System.nanoTime();
        if (args[1].equals("burst")) {
            burst(Programs.server(args));
            return;
        }
        Socket socket = new Socket();
        socket.setTcpNoDelay(true);
        socket.connect(Programs.server(args));
        byte[] message = new byte[SIZE];
        exchange(socket, message);
        long answered = System.nanoTime();
        long server = ByteBuffer.wrap(message).getLong();
        if (args[1].equals("first")) {
            double median = pace(socket, server, 100_000, FIRST_REQUESTS, true);
            System.out.println("median " + median);
            System.out.println("answer " + (answered - start) / 1e6);
            return;
        }
        long gap = args[1].equals("paced") ? 300_000 : 5_000_000;
        int count = (int) (Rounds.NANOS / gap);
        // Back to back first, so that the connection has been on Weft.
        Rounds.warmUp(Rounds.WARM_SECONDS, () -> Rounds.micros(Rounds.NANOS, () -> exchange(socket, message)));
        pace(socket, server, gap, count, false);
        Rounds.offer("median", () -> pace(socket, server, gap, count, true));
    }

    /** Returns the median round trip in microseconds, and may print the p99 and the server's CPU for each request. */
    private static double pace(Socket socket, long server, long gapNanos, int count, boolean prints)
            throws IOException {
        byte[] message = new byte[SIZE];
        long[] trips = new long[count];
        Map<Path, Long> cpuBefore = cpuNanos(server);
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            LockSupport.parkNanos(start + i * gapNanos - System.nanoTime());
            long sent = System.nanoTime();
            exchange(socket, message);
            trips[i] = System.nanoTime() - sent;
        }
        long cpu = cpuNanos(server).entrySet().stream()
                .mapToLong(thread -> thread.getValue() - cpuBefore.getOrDefault(thread.getKey(), 0L))
                .sum();
        Arrays.sort(trips);
        if (prints) {
            System.out.println("p99 " + trips[count * 99 / 100] / 1e3);
            System.out.println("cpu " + cpu / 1e3 / count);
        }
        return trips[count / 2] / 1e3;
    }

    /** The scheduler's own count for each thread, because a process's total comes in ticks of 10 ms. */
    private static Map<Path, Long> cpuNanos(long process) throws IOException {
        Map<Path, Long> nanos = new HashMap<>();
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process + "/task"))) {
            for (Path thread : threads.toList()) {
                try {
                    String counts = Files.readString(thread.resolve("schedstat"));
                    nanos.put(thread, Long.parseLong(counts.substring(0, counts.indexOf(' '))));
                } catch (NoSuchFileException ended) {
                    // The thread has just gone.
                }
            }
        }
        return nanos;
    }

    private static void burst(InetSocketAddress server) throws IOException {
        long start = System.nanoTime();
        Selector selector = Selector.open();
        int waiting = 0;
        for (int i = 0; i < BURST; i++) {
            SocketChannel channel = SocketChannel.open();
            channel.configureBlocking(false);
            if (!channel.connect(server)) {
                channel.register(selector, SelectionKey.OP_CONNECT);
                waiting++;
            }
        }
        while (waiting > 0) {
            selector.select();
            for (SelectionKey key : selector.selectedKeys()) {
                if (((SocketChannel) key.channel()).finishConnect()) {
                    key.interestOps(0);
                    waiting--;
                }
            }
            selector.selectedKeys().clear();
        }
        double millis = (System.nanoTime() - start) / 1e6;
        System.out.println("millis " + millis);
    }

    private static void exchange(Socket socket, byte[] message) throws IOException {
        socket.getOutputStream().write(message);
        if (socket.getInputStream().readNBytes(message, 0, SIZE) != SIZE) {
            throw new IOException("the answer was cut short");
        }
    }

    /** Serves one connection at a time, and starts each answer with its process id. */
    private static void serve() throws IOException {
        ServerSocket listener = new ServerSocket(0, 2 * BURST, Programs.HOST);
        long process = ProcessHandle.current().pid();
        ByteBuffer message = ByteBuffer.allocate(SIZE);
        var _ = Executors.newSingleThreadExecutor().submit(() -> {
            while (true) {
                try (Socket socket = listener.accept()) {
                    socket.setTcpNoDelay(true);
                    while (socket.getInputStream().readNBytes(message.array(), 0, SIZE) == SIZE) {
                        socket.getOutputStream()
                                .write(message.putLong(0, process).array());
                    }
                }
            }
        });
        Programs.serve(listener.getLocalPort());
    }
}
