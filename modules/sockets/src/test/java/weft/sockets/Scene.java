package weft.sockets;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** One run of a scenario on one network: what it opened, and what it saw. */
final class Scene implements AutoCloseable {
    static final int PATIENCE_MILLIS = 20_000;

    private final Network network;
    private final List<AutoCloseable> opened = new ArrayList<>();
    private final List<String> seen = new ArrayList<>();

    interface Scenario {
        void play(Scene scene) throws Exception;
    }

    interface Step {
        void run() throws Exception;
    }

    interface Opener {
        Socket open() throws IOException;
    }

    record Sockets(Socket client, Socket server) {
        void exchangeAndClose() throws IOException {
            try (client;
                    server) {
                client.getOutputStream().write(7);
                server.getOutputStream().write(server.getInputStream().read() + 1);
                assertThat(client.getInputStream().read()).isEqualTo(8);
            }
        }
    }

    record Channels(SocketChannel client, SocketChannel server) {}

    /** A call that has blocked on a thread of its own. */
    record Blocked(Thread thread, Future<String> outcome) {}

    Scene(Network network) {
        this.network = network;
    }

    /** Plays a scenario on the JDK, on Weft, while moving to it, and on Weft's classes over TCP. All must see the same. */
    static void compare(Scenario scenario) throws Exception {
        List<String> expected = play(Network.JDK, scenario);
        assertThat(expected).isNotEmpty();
        assertThat(differences(expected, play(Network.WEFT, scenario)))
                .as("on Weft")
                .isEmpty();
        assertThat(differences(expected, play(Network.MOVING, scenario)))
                .as("while moving")
                .isEmpty();
        assertThat(differences(expected, play(Network.QUIET, scenario)))
                .as("on TCP")
                .isEmpty();
    }

    private static List<String> differences(List<String> expected, List<String> actual) {
        assertThat(actual).hasSameSizeAs(expected);
        return IntStream.range(0, expected.size())
                .filter(i -> !expected.get(i).equals(actual.get(i)))
                .mapToObj(i -> actual.get(i) + " (the JDK: " + expected.get(i) + ")")
                .toList();
    }

    static List<String> play(Network network, Scenario scenario) throws Exception {
        try (Scene scene = new Scene(network)) {
            scenario.play(scene);
            return scene.seen;
        }
    }

    void see(String what, Callable<?> call) {
        seen.add(what + ": " + outcome(call));
    }

    void attempt(String what, Step step) {
        see(what, () -> {
            step.run();
            return "done";
        });
    }

    private static String outcome(Callable<?> call) {
        try {
            Object result = call.call();
            return result instanceof byte[] bytes
                    ? bytes.length + " bytes, hash " + Arrays.hashCode(bytes)
                    : "" + result;
        } catch (Exception e) {
            // Programs match these two texts, so they count as behaviour.
            String text = String.valueOf(e.getMessage());
            return e.getClass().getName()
                    + (text.startsWith("Connection re") || text.equals("Broken pipe") ? " " + text : "");
        }
    }

    /** Starts a call, and gives it time to block. */
    Blocked block(boolean virtual, Callable<?> call) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        FutureTask<String> task = new FutureTask<>(() -> {
            started.countDown();
            return outcome(call) + (Thread.currentThread().isInterrupted() ? ", interrupted" : "");
        });
        Thread thread = (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(task);
        started.await();
        awaitInside(thread);
        assertThat(task).as("a call that should block").isNotDone();
        return new Blocked(thread, task);
    }

    private static void awaitInside(Thread thread) throws InterruptedException {
        for (int sightings = 0; sightings < 2 && thread.isAlive(); ) {
            Thread.sleep(1);
            StackTraceElement[] stack = thread.getStackTrace();
            boolean asleep = thread.getState() == Thread.State.WAITING
                    || thread.getState() == Thread.State.TIMED_WAITING
                    || (stack.length > 0
                            && stack[0].isNativeMethod()
                            && stack[0].getClassName().startsWith("sun.nio.ch"));
            sightings = asleep ? sightings + 1 : 0;
        }
    }

    void see(String what, Blocked call) throws Exception {
        seen.add(what + ": " + call.outcome().get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS));
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.add(resource);
        return resource;
    }

    Socket socket() throws IOException {
        return own(network.sockets().createSocket());
    }

    ServerSocket unboundServerSocket() throws IOException {
        return own(network.servers().createServerSocket());
    }

    ServerSocket serverSocket() throws IOException {
        return own(network.servers().createServerSocket(0, 0, Network.LOOPBACK));
    }

    SocketChannel channel() throws IOException {
        return own(network.channels().openSocketChannel());
    }

    ServerSocketChannel unboundServerChannel() throws IOException {
        return own(network.channels().openServerSocketChannel());
    }

    ServerSocketChannel serverChannel() throws IOException {
        return unboundServerChannel().bind(new InetSocketAddress(Network.LOOPBACK, 0));
    }

    Selector selector() throws IOException {
        return own(network.channels().openSelector());
    }

    SelectorProvider provider() {
        return network.channels();
    }

    /** An address that refuses connections: its port is held, and nobody listens. */
    SocketAddress deafAddress() throws IOException {
        return own(SocketChannel.open())
                .bind(new InetSocketAddress(Network.LOOPBACK, 0))
                .getLocalAddress();
    }

    /** Two connected sockets: plain ones, or the adaptors of channels. */
    Sockets sockets(boolean adaptors) throws IOException {
        if (adaptors) {
            Channels pair = channels();
            return new Sockets(pair.client().socket(), pair.server().socket());
        }
        try (ServerSocket listener = serverSocket()) {
            return connect(listener, this::socket);
        }
    }

    Channels channels() throws IOException {
        try (ServerSocketChannel listener = serverChannel()) {
            Sockets pair = connect(listener.socket(), () -> channel().socket());
            return new Channels(pair.client().getChannel(), pair.server().getChannel());
        }
    }

    Sockets connect(ServerSocket listener, Opener clients) throws IOException {
        Socket client = clients.open();
        client.connect(listener.getLocalSocketAddress());
        return new Sockets(expectDevice(client), expectDevice(own(listener.accept())));
    }

    /** A comparison would prove nothing if Weft had quietly fallen back. */
    Socket expectDevice(Socket socket) throws IOException {
        if (network.device() != null) {
            assertThat(socket.getOption(WeftSockets.DEVICE)).isEqualTo(network.device());
        }
        return socket;
    }

    static void awaitTrue(Callable<Boolean> condition) throws Exception {
        long deadline = System.currentTimeMillis() + PATIENCE_MILLIS;
        while (!condition.call()) {
            assertThat(System.currentTimeMillis()).as("time spent waiting").isLessThan(deadline);
            Thread.sleep(1);
        }
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        new SplittableRandom(count).nextBytes(bytes);
        return bytes;
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : opened.reversed()) {
            if (resource != null) {
                resource.close();
            }
        }
    }
}
