package weft.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.sockets.WeftSockets;
import weft.sockets.link.MovePolicy;
import weft.sockets.net.WeftServerSocketFactory;
import weft.sockets.net.WeftSocketFactory;
import weft.sockets.route.JdkSockets;
import weft.sockets.route.Router;

/** Whatever a write accepted arrives, however the writer ends and however late it is read. */
class ExitTest {
    private static final String REQUIRE = "-Dweft.sockets.require=true";
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();
    private static final byte[] PAYLOAD = new byte[2_000_003];
    private static final int SMALL = 20_000;
    private static final int WRITERS = 12;

    static {
        new Random(1).nextBytes(PAYLOAD);
    }

    @TempDir
    Path folder;

    /** Writes on three connections once told to: much and closed, much and left open, and single bytes. */
    static final class Writer {
        public static void main(String[] args) throws Exception {
            int port = Integer.parseInt(args[0]);
            List<Socket> sockets = List.of(new Socket(HOST, port), new Socket(HOST, port), new Socket(HOST, port));
            System.out.println("connected");
            if (args[1].equals("stopped")) {
                System.in.read();
            }
            sockets.get(0).getOutputStream().write(PAYLOAD);
            sockets.get(0).close();
            sockets.get(1).getOutputStream().write(PAYLOAD);
            for (int i = 0; i < SMALL; i++) {
                sockets.get(2).getOutputStream().write(PAYLOAD[i]);
            }
            System.out.println("written");
            switch (args[1]) {
                case "kill" -> System.in.read();
                case "halt" -> Runtime.getRuntime().halt(0);
                default -> System.exit(0);
            }
        }
    }

    static final class Reader {
        public static void main(String[] args) throws Exception {
            ServerSocket listener = new ServerSocket(0, 0, HOST);
            System.out.println(listener.getLocalPort());
            System.in.read();
            System.out.println(readAll(listener));
        }
    }

    private static String readAll(ServerSocket listener) throws IOException {
        List<Object> seen = new ArrayList<>();
        for (int size : new int[] {PAYLOAD.length, PAYLOAD.length, SMALL}) {
            try (Socket socket = listener.accept()) {
                seen.add(socket.getOption(WeftSockets.DEVICE));
                byte[] bytes = socket.getInputStream().readAllBytes();
                seen.add(Arrays.mismatch(bytes, 0, bytes.length, PAYLOAD, 0, size));
            }
        }
        return seen.toString();
    }

    @ParameterizedTest
    @ValueSource(strings = {"exit", "halt", "kill"})
    void everythingArrivesAfterTheWriterIsGone(String end) throws Exception {
        try (ServerSocket listener = WeftSockets.serverSocketFactory().createServerSocket(0, 0, HOST)) {
            try (Guest writer = new Guest(folder, Writer.class, REQUIRE, "" + listener.getLocalPort(), end)) {
                assertThat(writer.readLine()).as(writer.errors()).isEqualTo("connected");
                assertThat(writer.readLine()).as(writer.errors()).isEqualTo("written");
                if (!end.equals("kill")) {
                    assertThat(writer.awaitExit()).isZero();
                }
            }
            assertThat(readAll(listener)).isEqualTo("[shm, -1, shm, -1, shm, -1]");
        }
    }

    @Test
    void aWriterExitsWhileItsReaderIsStopped() throws Exception {
        try (Guest reader = new Guest(folder, Reader.class, REQUIRE);
                Guest writer = new Guest(folder, Writer.class, REQUIRE, reader.readLine(), "stopped")) {
            assertThat(writer.readLine()).as(writer.errors()).isEqualTo("connected");
            reader.signal("STOP");
            writer.tell();
            assertThat(writer.awaitExit()).isZero();
            reader.signal("CONT");
            reader.tell();
            assertThat(reader.readLine()).as(reader.errors()).isEqualTo("[shm, -1, shm, -1, shm, -1]");
        }
    }

    /** Moves at once, and goes back after a millisecond with a full ring, or 300 without a switch. */
    private static Router restless(JdkSockets platform) {
        MovePolicy policy = new MovePolicy(1, 1L << 36, 0, 1_000_000, 300_000_000, 1_000_000);
        return new Router(platform, Map.of(), policy, false, System.err::println);
    }

    /** Writes for ever on many connections, and records in a file how much each has accepted. */
    static final class Victim {
        public static void main(String[] args) throws Exception {
            ByteBuffer accepted;
            try (FileChannel file =
                    FileChannel.open(Path.of(args[1]), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                accepted = file.map(FileChannel.MapMode.READ_WRITE, 0, WRITERS * Long.BYTES);
            }
            var factory = new WeftSocketFactory(
                    restless(Router.shared(SelectorProvider::provider, false).platform()));
            for (int i = 0; i < WRITERS; i++) {
                OutputStream out =
                        factory.createSocket(HOST, Integer.parseInt(args[0])).getOutputStream();
                int index = i;
                new Thread(new FutureTask<>(() -> {
                            Random random = new Random(index);
                            for (long position = 0; ; Thread.sleep(random.nextInt(3))) {
                                int at = (int) (position % PAYLOAD.length);
                                int length = Math.min(PAYLOAD.length - at, 1 + random.nextInt(1 << (8 + index)));
                                out.write(PAYLOAD, at, length);
                                position += length;
                                accepted.putLong(index * Long.BYTES, position);
                            }
                        }))
                        .start();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aWriterKilledAroundTheMoveLosesNothing(int seed) throws Exception {
        Path record = Files.write(folder.resolve("accepted"), new byte[WRITERS * Long.BYTES]);
        List<Future<Long>> received = new ArrayList<>();
        CountDownLatch moved = new CountDownLatch(seed * WRITERS / 4);
        try (Router router = restless(SelectorProvider::provider);
                ServerSocket listener = new WeftServerSocketFactory(router).createServerSocket(0, 0, HOST)) {
            listener.setSoTimeout(40_000);
            try (Guest _ = new Guest(folder, Victim.class, "" + listener.getLocalPort(), record.toString())) {
                for (int i = 0; i < WRITERS; i++) {
                    Socket socket = listener.accept();
                    Random random = new Random(seed * WRITERS + i);
                    FutureTask<Long> reading = new FutureTask<>(() -> verify(socket, random, moved));
                    Thread.ofPlatform().daemon().start(reading);
                    received.add(reading);
                }
                assertThat(moved.await(40, TimeUnit.SECONDS)).isTrue();
                Thread.sleep(new Random(seed).nextInt(100));
            }
            ByteBuffer accepted = ByteBuffer.wrap(Files.readAllBytes(record));
            for (Future<Long> count : received) {
                assertThat(count.get(40, TimeUnit.SECONDS)).isGreaterThanOrEqualTo(accepted.getLong());
            }
        }
    }

    /** Reads with pauses up to a clean end, and returns the count. */
    private static long verify(Socket socket, Random random, CountDownLatch moved) throws Exception {
        byte[] buffer = new byte[1 << 17];
        boolean seenOnWeft = false;
        long position = 0;
        try (socket) {
            for (InputStream in = socket.getInputStream(); ; Thread.sleep(random.nextInt(10) == 0 ? 10 : 0)) {
                int at = (int) (position % PAYLOAD.length);
                int count = in.read(buffer, 0, Math.min(buffer.length, PAYLOAD.length - at));
                if (count < 0) {
                    return position;
                }
                assertThat(Arrays.mismatch(buffer, 0, count, PAYLOAD, at, at + count))
                        .isEqualTo(-1);
                position += count;
                if (!seenOnWeft && socket.getOption(WeftSockets.DEVICE).equals("shm")) {
                    seenOnWeft = true;
                    moved.countDown();
                }
            }
        }
    }
}
