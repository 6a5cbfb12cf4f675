package weft.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.sockets.WeftSockets;

/** Under the agent, what the kernel and the JDK decide is still theirs to decide. */
class LikeTheKernelTest {
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();
    private static final String REQUIRE = "-Dweft.sockets.require=";

    @TempDir
    Path folder;

    private List<String> run(List<String> launcher, Class<?> program, String... arguments) throws Exception {
        try (Guest guest = new Guest(launcher, folder, program, arguments)) {
            List<String> lines = new ArrayList<>();
            for (String line; (line = guest.readLine()) != null; ) {
                lines.add(line);
            }
            assertThat(guest.awaitExit()).as(guest.errors()).isZero();
            return lines;
        }
    }

    static final class Quiet {
        public static void main(String[] args) throws Exception {
            try (ServerSocket listener = new ServerSocket(0, 0, HOST);
                    SocketChannel client = SocketChannel.open(listener.getLocalSocketAddress());
                    Socket server = listener.accept()) {
                for (int i = 0; i < 2000; i++) {
                    client.write(ByteBuffer.allocate(1));
                    server.getInputStream().skipNBytes(1);
                }
            }
        }
    }

    @Test
    void aShortConnectionLoadsNoFabric() throws Exception {
        assertThat(run(List.of(), Quiet.class, "-Xlog:class+load::none"))
                .anyMatch(line -> line.startsWith("weft.sockets.link.Inbound "))
                .noneMatch(line -> line.startsWith("weft.provider.") || line.startsWith("weft.device.shm."));
    }

    static final class LateReaders {
        public static void main(String[] args) throws Exception {
            byte[] bytes = new byte[1_200_000];
            List<Socket> readers = new ArrayList<>();
            List<FutureTask<Void>> writers = new ArrayList<>();
            try (ServerSocket listener = new ServerSocket(0, 0, HOST)) {
                for (int i = 0; i < 40; i++) {
                    Socket writer = new Socket(HOST, listener.getLocalPort());
                    readers.add(listener.accept());
                    writers.add(new FutureTask<>(() -> {
                        try (writer) {
                            writer.getOutputStream().write(bytes);
                            return null;
                        }
                    }));
                    new Thread(writers.getLast()).start();
                }
            }
            long total = 0;
            for (FutureTask<Void> writer : writers) {
                writer.get();
            }
            for (Socket reader : readers) {
                total += reader.getInputStream().transferTo(OutputStream.nullOutputStream());
            }
            System.out.println(total);
        }
    }

    @Test
    void bytesForLateReadersAreNotOnTheHeap() throws Exception {
        assertThat(run(List.of(), LateReaders.class, "-Xmx16m", REQUIRE + true)).containsExactly("48000000");
    }

    /** Uses up its descriptors, and then keeps a connection busy for long enough to be moved. */
    static final class Starved {
        public static void main(String[] args) throws Exception {
            ServerSocket listener = new ServerSocket(0, 0, HOST);
            Socket client = new Socket(HOST, listener.getLocalPort());
            Socket server = listener.accept();
            exchange(client, server, 2000); // Classes in a folder cannot be loaded without a descriptor.
            SocketOption<String> device = WeftSockets.DEVICE;
            List<Socket> held = new ArrayList<>();
            try {
                while (true) {
                    held.add(new Socket(HOST, listener.getLocalPort()));
                    held.add(listener.accept());
                }
            } catch (IOException e) {
                System.out.println(e.getMessage());
            }
            exchange(client, server, 60_000);
            System.out.println(client.getOption(device) + " " + held.isEmpty());
        }

        private static void exchange(Socket client, Socket server, int times) throws IOException {
            for (int i = 0; i < times; i++) {
                client.getOutputStream().write(i);
                if (server.getInputStream().read() != (i & 0xff)) {
                    throw new IOException("a wrong byte");
                }
            }
        }
    }

    @Test
    void atTheLimitOfDescriptorsOnlyTheKernelComplains() throws Exception {
        List<String> launcher = List.of("sh", "-c", "ulimit -n 200 && exec \"$@\"", "sh");
        assertThat(run(launcher, Starved.class)).containsExactly("Too many open files", "kernel false");
    }

    /** Leaves itself little address space, and then asks for Weft. */
    static final class Cramped {
        public static void main(String[] args) throws Exception {
            long used = Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmSize:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                    .sum();
            String limit = "--as=" + (used + (400 << 20));
            new ProcessBuilder("prlimit", "--pid", "" + ProcessHandle.current().pid(), limit)
                    .start()
                    .waitFor();
            try (ServerSocket listener = WeftSockets.serverSocketFactory().createServerSocket(0, 0, HOST);
                    Socket client = WeftSockets.socketFactory().createSocket(HOST, listener.getLocalPort());
                    Socket server = listener.accept()) {
                client.getOutputStream().write(42);
                System.out.println(server.getInputStream().read() + " " + client.getOption(WeftSockets.DEVICE));
            }
        }
    }

    @Test
    void nearTheLimitOfAddressSpaceNothingIsMapped() throws Exception {
        assertThat(run(List.of("env", "MALLOC_ARENA_MAX=1"), Cramped.class)).containsExactly("42 kernel");
    }

    static final class Firewalled {
        public static void main(String[] args) throws Exception {
            try (ServerSocket listener = new ServerSocket(23_500, 0, HOST);
                    Socket _ = new Socket(HOST, listener.getLocalPort())) {
                System.out.println("connected");
            } catch (SocketException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    /** A routing rule serves as the firewall, because it needs no further package. */
    @Test
    void aRuleThatBlocksThePortBlocksWeft() throws Exception {
        String script = "ip link set lo up && ip rule add pref 2 lookup local && ip rule del pref 0"
                + " && ip rule add pref 1 ipproto tcp dport 23500 prohibit && exec \"$@\"";
        List<String> launcher = List.of("unshare", "--map-root-user", "--net", "sh", "-c", script, "sh");
        List<String> trial = new ArrayList<>(launcher);
        trial.add("true");
        assumeTrue(new ProcessBuilder(trial).start().waitFor() == 0, "there are no network namespaces here");
        assertThat(run(launcher, Firewalled.class, REQUIRE + true)).containsExactly("Permission denied");
    }

    static final class OwnFactory {
        @SuppressWarnings("deprecation")
        public static void main(String[] args) throws Exception {
            try (ServerSocket listener = new ServerSocket(0, 0, HOST);
                    Socket client = new Socket(HOST, listener.getLocalPort())) {
                Socket.setSocketImplFactory(() -> {
                    throw new UnsupportedOperationException("the program's factory");
                });
                client.getOutputStream().write(42);
                System.out.println(listener.accept().getInputStream().read());
                new Socket().close();
            } catch (UnsupportedOperationException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    @Test
    void aProgramMaySetItsOwnSocketFactory() throws Exception {
        assertThat(run(List.of(), OwnFactory.class, REQUIRE + true)).containsExactly("42", "the program's factory");
    }

    /** Writes and reads a channel's descriptor directly, between calls on the channel, and fetches a socket's. */
    static final class Descriptors {
        public static void main(String[] args) throws Exception {
            try (ServerSocket listener = new ServerSocket(0, 0, HOST);
                    SocketChannel client = SocketChannel.open(listener.getLocalSocketAddress());
                    Socket server = listener.accept()) {
                client.write(ByteBuffer.wrap(new byte[] {1}));
                Class<?> selectable = Class.forName("sun.nio.ch.SelChImpl");
                var descriptor = (FileDescriptor) selectable.getMethod("getFD").invoke(client);
                new FileOutputStream(descriptor).write(2);
                client.write(ByteBuffer.wrap(new byte[] {3}));
                System.out.println(Arrays.toString(server.getInputStream().readNBytes(3)));
                server.getOutputStream().write(4);
                System.out.println(new FileInputStream(descriptor).read());
                System.out.println((int) selectable.getMethod("getFDVal").invoke(client) > 2);
                Method implementation = Socket.class.getDeclaredMethod("getImpl");
                Method fetch = SocketImpl.class.getDeclaredMethod("getFileDescriptor");
                implementation.setAccessible(true);
                fetch.setAccessible(true);
                System.out.println(((FileDescriptor) fetch.invoke(implementation.invoke(server))).valid());
            }
        }
    }

    @Test
    void askingForTheDescriptorReturnsAConnectionToTcp() throws Exception {
        String opens = "--add-opens=java.base/%s=ALL-UNNAMED";
        assertThat(run(
                        List.of(),
                        Descriptors.class,
                        REQUIRE + true,
                        opens.formatted("sun.nio.ch"),
                        opens.formatted("java.net")))
                .containsExactly("[1, 2, 3]", "4", "true", "true");
    }

    /** Sends a file, and tells how many calls read it: sendfile counts as one, and so does each piece copied. */
    static final class Transfer {
        public static void main(String[] args) throws Exception {
            byte[] bytes = new byte[1 << 20];
            new Random(1).nextBytes(bytes);
            try (FileChannel file = FileChannel.open(Files.write(Path.of(args[0]), bytes));
                    ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(HOST, 0));
                    SocketChannel client = SocketChannel.open(listener.getLocalAddress());
                    SocketChannel server = listener.accept()) {
                var received = new FutureTask<>(server.socket().getInputStream()::readAllBytes);
                new Thread(received).start();
                long reads = 0;
                for (int round = 0; round < 2; round++) { // The first loads classes, which reads too.
                    reads = -readCalls();
                    for (long done = 0; done < bytes.length; ) {
                        done += file.transferTo(done, Long.MAX_VALUE, client);
                    }
                    reads += readCalls();
                }
                client.shutdownOutput();
                System.out.println(
                        Arrays.mismatch(received.get(), bytes.length, 2 * bytes.length, bytes, 0, bytes.length));
                System.out.println(reads);
            }
        }

        private static long readCalls() throws IOException {
            try (FileInputStream file = new FileInputStream("/proc/thread-self/io")) {
                byte[] text = new byte[512];
                String counts = new String(text, 0, file.read(text), StandardCharsets.US_ASCII);
                return Long.parseLong(counts.split("\\s+", -1)[5]);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileGoesBySendfileOnTcpAndInLargePiecesOnWeft(boolean onWeft) throws Exception {
        assumeTrue(Files.exists(Path.of("/proc/thread-self/io")), "this kernel does not count a thread's reads");
        List<String> lines = run(
                List.of(),
                Transfer.class,
                REQUIRE + onWeft,
                folder.resolve("file").toString());
        assertThat(lines.getFirst()).isEqualTo("-1");
        // One read fetches the count. The JDK would copy 128 pieces, or map the file and read none.
        assertThat(Integer.parseInt(lines.get(1)) - 1).isBetween(1, onWeft ? 40 : 4);
    }
}
