package weft.dropin.programs.timed;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import weft.dropin.programs.Programs;

/** Blocking sockets and 64-byte messages. After the port, a client takes {@code latency}, {@code connect} or {@code busy}. */
public final class SocketEcho {
    private static final int SIZE = 64;
    private static final int BUSY_CONNECTIONS = 100;

    private SocketEcho() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        byte[] message = new byte[SIZE];
        double micros = switch (args[1]) {
            case "latency" -> latency(connect(args));
            case "connect" ->
                Rounds.time(() -> {
                    try (Socket socket = connect(args)) {
                        exchange(socket, message);
                    }
                });
            default -> busy(args);
        };
        System.out.println("micros " + micros);
        System.exit(0);
    }

    private static double latency(Socket socket) throws IOException {
        byte[] message = new byte[SIZE];
        return Rounds.time(() -> exchange(socket, message));
    }

    /** A thread at each end of each connection. Returns the time for a round trip on any of them. */
    private static double busy(String[] args) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Callable<Double>> clients = new ArrayList<>();
        for (int i = 0; i < BUSY_CONNECTIONS; i++) {
            Socket socket = connect(args);
            clients.add(() -> latency(socket));
        }
        double perMicrosecond = 0;
        for (Future<Double> micros : threads.invokeAll(clients)) {
            perMicrosecond += 1 / micros.get();
        }
        return 1 / perMicrosecond;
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
