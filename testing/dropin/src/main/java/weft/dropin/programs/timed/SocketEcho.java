package weft.dropin.programs.timed;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.dropin.programs.Programs;

/** Blocking sockets and 64-byte messages. After the port, a client takes {@code socket}, {@code connect} or {@code busy}. */
public final class SocketEcho {
    private static final int SIZE = 64;
    private static final int BUSY_CONNECTIONS = 100;

    private SocketEcho() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        byte[] message = new byte[SIZE];
        Rounds.Round round = switch (args[1]) {
            case "socket" -> {
                Socket socket = connect(args);
                yield () -> Rounds.micros(Rounds.NANOS, () -> exchange(socket, message));
            }
            case "connect" -> () -> Rounds.micros(Rounds.NANOS, () -> visit(args, message));
            default -> busy(args);
        };
        Rounds.warmUpAndOffer("micros", round);
    }

    private static void visit(String[] args, byte[] message) throws IOException {
        try (Socket socket = connect(args)) {
            exchange(socket, message);
        }
    }

    /** A thread at each end of each connection. The figure is the time for a round trip on any of them. */
    private static Rounds.Round busy(String[] args) throws IOException {
        AtomicBoolean running = new AtomicBoolean();
        List<Callable<Long>> clients = new ArrayList<>();
        for (int i = 0; i < BUSY_CONNECTIONS; i++) {
            Socket socket = connect(args);
            byte[] message = new byte[SIZE];
            clients.add(() -> {
                long trips = 0;
                for (; running.get(); trips++) {
                    exchange(socket, message);
                }
                return trips;
            });
        }
        ExecutorService threads = Executors.newFixedThreadPool(BUSY_CONNECTIONS);
        return () -> {
            long start = System.nanoTime();
            running.set(true);
            List<Future<Long>> counts = clients.stream().map(threads::submit).toList();
            Thread.sleep(Duration.ofNanos(Rounds.NANOS));
            running.set(false);
            long trips = 0;
            for (Future<Long> count : counts) {
                trips += count.get();
            }
            return (System.nanoTime() - start) / 1e3 / trips;
        };
    }

    private static Socket connect(String[] args) throws IOException {
        Socket socket = new Socket();
        socket.setTcpNoDelay(true);
        socket.connect(Programs.server(args));
        return socket;
    }

    private static void exchange(Socket socket, byte[] message) throws IOException {
        socket.getOutputStream().write(message);
        if (socket.getInputStream().readNBytes(message, 0, SIZE) != SIZE) {
            throw new IOException("the answer was cut short");
        }
    }

    private static void serve() throws IOException {
        ServerSocket listener = new ServerSocket(0, BUSY_CONNECTIONS, Programs.HOST);
        ExecutorService threads = Executors.newCachedThreadPool();
        var _ = threads.submit(() -> {
            while (true) {
                Socket socket = listener.accept();
                var _ = threads.submit(() -> echo(socket));
            }
        });
        Programs.serve(listener.getLocalPort());
    }

    private static boolean echo(Socket socket) throws IOException {
        try (socket) {
            socket.setTcpNoDelay(true);
            byte[] message = new byte[SIZE];
            for (int count; (count = socket.getInputStream().read(message)) > 0; ) {
                socket.getOutputStream().write(message, 0, count);
            }
            return true;
        }
    }
}
