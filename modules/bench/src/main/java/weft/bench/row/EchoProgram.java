package weft.bench.row;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/**
 * An ordinary blocking echo of 64 B, on Weft or on loopback TCP. Without an address it serves. With one, it answers each
 * line of its input with a figure.
 */
final class EchoProgram {
    private static final int SIZE = 64;
    private static final long PROMPT_ROUND_TRIP_NANOS = 2 * 2_000;
    private static final int MOST_ROUND_TRIPS = 1_000;

    private final InputStream input;
    private final OutputStream output;
    private final byte[] message = new byte[SIZE];
    private final long[] samples = new long[1 << 16];

    private EchoProgram(InputStream input, OutputStream output) {
        this.input = input;
        this.output = output;
    }

    static void main(String[] args) throws IOException {
        boolean weft = args[0].equals("weft");
        if (args.length == 1) {
            (weft ? acceptOnWeft() : acceptOnTcp()).echo();
        } else if (weft) {
            Connection connection = Weft.connect(args[1], Duration.ofSeconds(30));
            new EchoProgram(connection.input(), connection.output()).obey();
        } else {
            of(new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])))
                    .obey();
        }
    }

    private static EchoProgram acceptOnWeft() throws IOException {
        Server server = Weft.listen(Check.ANY_PORT);
        IO.println(server.address());
        Connection connection = server.accept();
        return new EchoProgram(connection.input(), connection.output());
    }

    private static EchoProgram acceptOnTcp() throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            IO.println(server.getLocalPort());
            return of(server.accept());
        }
    }

    private static EchoProgram of(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        return new EchoProgram(socket.getInputStream(), socket.getOutputStream());
    }

    private void echo() throws IOException {
        while (input.readNBytes(message, 0, SIZE) == SIZE) {
            output.write(message);
        }
    }

    private void obey() throws IOException {
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split(" ", -1);
            long first = Long.parseLong(words[1]);
            long second = Long.parseLong(words[2]);
            IO.println(words[0].equals("exchange") ? exchange(first, second) : hopsToRecover(first, second));
        }
    }

    /** Exchanges for a while with a pause before each request. Returns the count and the last ones' median round trip. */
    private String exchange(long nanos, long pauseNanos) throws IOException {
        int count = 0;
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; count++) {
            if (pauseNanos > 0) {
                LockSupport.parkNanos(pauseNanos);
            }
            samples[count % samples.length] = roundTrip();
        }
        int kept = Math.min(count, samples.length);
        Arrays.sort(samples, 0, kept);
        return count + " " + samples[kept / 2];
    }

    /** Pauses a ping-pong several times. Returns the median of the hops before the first that took under 2 µs. */
    private String hopsToRecover(long times, long pauseNanos) throws IOException {
        int[] hops = new int[(int) times];
        for (int i = 0; i < times; i++) {
            for (int trip = 0; trip < MOST_ROUND_TRIPS; trip++) {
                roundTrip();
            }
            LockSupport.parkNanos(pauseNanos);
            while (hops[i] < 2 * MOST_ROUND_TRIPS && roundTrip() >= PROMPT_ROUND_TRIP_NANOS) {
                hops[i] += 2;
            }
        }
        Arrays.sort(hops);
        return times + " " + hops[hops.length / 2];
    }

    private long roundTrip() throws IOException {
        long start = System.nanoTime();
        output.write(message);
        if (input.readNBytes(message, 0, SIZE) < SIZE) {
            throw new EOFException("the server has gone");
        }
        return System.nanoTime() - start;
    }
}
