package weft.sockets;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.sockets.link.MovePolicy;
import weft.sockets.route.Router;

/** Connections that move to shared memory and back. */
class MoveTest {
    private static final byte[] PATTERN = Scene.bytes(1_000_003);
    private static final int MOVES = 5;

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> opened = new ArrayList<>();

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable resource : opened.reversed()) {
            resource.close();
        }
    }

    private Scene scene(MovePolicy policy, boolean startsOnWeft) {
        Router router = Network.router(Map.of("sockets.verbose", "true"), policy, startsOnWeft, log::add);
        Scene scene = new Scene(Network.of(router, null));
        opened.addAll(List.of(router, scene));
        return scene;
    }

    private long count(String text) {
        Pattern pattern = Pattern.compile(text);
        return log.stream().filter(line -> pattern.matcher(line).find()).count();
    }

    private static <T> Future<T> start(Callable<T> body) {
        FutureTask<T> task = new FutureTask<>(body);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    private void exchangeUntilMoved(Scene.Sockets pair) throws Exception {
        long before = count("moved the input .* to shm");
        Scene.awaitTrue(() -> {
            for (List<Socket> way :
                    List.of(List.of(pair.client(), pair.server()), List.of(pair.server(), pair.client()))) {
                way.getFirst().getOutputStream().write(1);
                assertThat(way.getLast().getInputStream().read()).isEqualTo(1);
            }
            return count("moved the input .* to shm") >= before + 2;
        });
    }

    @ParameterizedTest
    @CsvSource({"socket,true", "socket,false", "channel,true", "selector,true", "selector,false"})
    void bytesStayInOrderWhileADirectionGoesBackAndForth(String kind, boolean toServer) throws Exception {
        Scene scene = scene(Network.EAGER, false);
        Scene.Sockets pair = scene.sockets(!kind.equals("socket"));
        End from = new End(scene, toServer ? pair.client() : pair.server(), kind, OP_WRITE);
        End to = new End(scene, toServer ? pair.server() : pair.client(), kind, OP_READ);
        AtomicBoolean enough = new AtomicBoolean();
        Future<Long> written = start(() -> {
            SplittableRandom random = new SplittableRandom(1);
            long position = 0;
            while (!enough.get()) {
                int at = (int) (position % PATTERN.length);
                int length = Math.min(PATTERN.length - at, 1 + random.nextInt(1 << random.nextInt(19)));
                position += from.write(at, length, random.nextBoolean());
                Thread.sleep(random.nextInt(8) / 7);
            }
            from.socket.shutdownOutput();
            return position;
        });
        SplittableRandom random = new SplittableRandom(2);
        byte[] buffer = new byte[1 << 19];
        long position = 0;
        for (long moves = 0; ; ) {
            int at = (int) (position % PATTERN.length);
            int length = Math.min(PATTERN.length - at, 1 + random.nextInt(1 << (8 + random.nextInt(12))));
            int count = to.read(buffer, length, random.nextBoolean());
            if (count < 0) {
                break;
            }
            assertThat(Arrays.mismatch(buffer, 0, count, PATTERN, at, at + count))
                    .as("first difference after %d", position)
                    .isEqualTo(-1);
            position += count;
            long seen = moves + 1;
            if (!enough.get() && count("moved the input .* to shm") >= seen && random.nextInt(4) == 0) {
                Scene.awaitTrue(() -> count("moved the output .* left the ring full") >= seen || written.isDone());
                enough.set(++moves == MOVES);
            }
        }
        assertThat(position).isEqualTo(written.get());
        assertThat(enough).isTrue();
    }

    /** One of the three ways to read and write. */
    private static final class End {
        final Socket socket;
        final SocketChannel channel;
        Selector selector;

        End(Scene scene, Socket socket, String kind, int operation) throws IOException {
            this.socket = socket;
            this.channel = socket.getChannel();
            if (kind.equals("selector")) {
                selector = scene.selector();
                channel.configureBlocking(false).register(selector, operation);
            }
        }

        int write(int at, int length, boolean split) throws IOException {
            if (channel == null) {
                socket.getOutputStream().write(PATTERN, at, length);
                return length;
            }
            select();
            ByteBuffer all = ByteBuffer.wrap(PATTERN, at, length);
            return split ? (int) channel.write(halves(all)) : channel.write(all);
        }

        int read(byte[] target, int length, boolean split) throws IOException {
            if (channel == null) {
                return socket.getInputStream().read(target, 0, length);
            }
            select();
            ByteBuffer all = ByteBuffer.wrap(target, 0, length);
            return split ? (int) channel.read(halves(all)) : channel.read(all);
        }

        private void select() throws IOException {
            if (selector != null) {
                assertThat(selector.select(_ -> {}, Scene.PATIENCE_MILLIS)).isEqualTo(1);
            }
        }

        private static ByteBuffer[] halves(ByteBuffer all) {
            int half = all.remaining() / 2;
            return new ByteBuffer[] {
                all.slice(all.position(), half), all.slice(all.position() + half, all.remaining() - half)
            };
        }
    }

    @Test
    void aShortConnectionNeverMovesAndABusyOneDoes() throws Exception {
        MovePolicy policy = new MovePolicy(64, 1L << 30, 256, 1_000_000, 1L << 35, 0);
        Scene.Sockets pair = scene(policy, false).sockets(false);
        for (int i = 0; i < 200; i++) {
            pair.client().getOutputStream().write(i);
            assertThat(pair.server().getInputStream().read()).isEqualTo(i);
        }
        assertThat(pair.client().getOption(WeftSockets.DEVICE)).isEqualTo("kernel");
        assertThat(count("weft: (moved|kept)")).isZero();
        exchangeUntilMoved(pair);
        assertThat(pair.client().getOption(WeftSockets.DEVICE)).isEqualTo("shm");
        assertThat(pair.server().getOption(WeftSockets.DEVICE)).isEqualTo("shm");
    }

    @Test
    void anIdleConnectionGoesBackUnderABlockedReadAndCanMoveAgain() throws Exception {
        Scene.Sockets pair = scene(new MovePolicy(1, 25_000_000, 0, 1_000_000, 100_000_000, 0), false)
                .sockets(false);
        exchangeUntilMoved(pair);
        Future<Integer> read = start(pair.server().getInputStream()::read);
        Scene.awaitTrue(() -> pair.server().getOption(WeftSockets.DEVICE).equals("kernel"));
        assertThat(count("to kernel: it is no longer busy")).isPositive();
        pair.client().getOutputStream().write(9);
        assertThat(read.get()).isEqualTo(9);
        pair.client().setSoTimeout(5);
        assertThatThrownBy(pair.client().getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        pair.client().setSoTimeout(0);
        exchangeUntilMoved(pair);
    }

    @Test
    void aShortPauseKeepsAConnectionOnWeftAndSlowTrafficDoesNot() throws Exception {
        Scene.Sockets pair = scene(new MovePolicy(1, 10_000_000, 0, 1L << 35, 400_000_000, 0), false)
                .sockets(false);
        exchangeUntilMoved(pair);
        Thread.sleep(1500);
        assertThat(count("to kernel: it is no longer busy")).isZero();
        for (int i = 0; i < 30 && count("to kernel: it is no longer busy") == 0; i++) {
            pair.client().getOutputStream().write(i);
            Thread.sleep(100);
        }
        assertThat(count("to kernel: it is no longer busy")).isPositive();
    }

    @Test
    void aBusyConnectionToAPlainServerCarriesOnlyTheProgramsBytes() throws Exception {
        Scene jdk = new Scene(Network.JDK);
        opened.add(jdk);
        ServerSocket listener = jdk.serverSocket();
        Socket client = scene(Network.EAGER, false).socket();
        client.connect(listener.getLocalSocketAddress());
        InputStream in = jdk.own(listener.accept()).getInputStream();
        Scene.awaitTrue(() -> {
            client.getOutputStream().write(5);
            assertThat(in.read()).isEqualTo(5);
            return count("on kernel: the peer does not listen on Weft") > 0;
        });
        client.close();
        assertThat(in.read()).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void urgentDataKeepsItsPlaceAfterAMove(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            Scene.Sockets pair = scene.sockets(adaptor);
            pair.server().setOOBInline(true);
            pair.client().getOutputStream().write('a');
            pair.client().sendUrgentData('!');
            pair.client().getOutputStream().write('b');
            pair.client().shutdownOutput();
            scene.see("received", pair.server().getInputStream()::readAllBytes);
        });
    }

    @Test
    void stalledPeersHoldUpNobodyElse() throws Exception {
        Scene scene = scene(Network.EAGER, true);
        byte[] bytes = Scene.bytes(1_500_000);
        for (int i = 0; i < 6; i++) {
            Socket stalled = scene.sockets(false).client();
            var _ = start(() -> {
                while (true) {
                    stalled.getOutputStream().write(bytes);
                }
            });
        }
        Scene.awaitTrue(() -> count("left the ring full") == 6);
        Scene.Sockets pair = scene.sockets(false);
        pair.client().getOutputStream().write(bytes);
        pair.server().getOutputStream().write(bytes);
        assertThat(pair.client().getInputStream().readNBytes(bytes.length)).isEqualTo(bytes);
        assertThat(pair.server().getInputStream().readNBytes(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void theFirstSelectNowSeesAWriteHoweverManyKeysAreQuiet() throws Exception {
        Scene scene = scene(Network.EAGER, true);
        Selector selector = scene.selector();
        List<Scene.Channels> pairs = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            pairs.add(scene.channels());
            pairs.getLast().server().configureBlocking(false).register(selector, OP_READ);
        }
        for (int round = 0; round < 36; round++) {
            Scene.Channels pair = pairs.get(round % pairs.size());
            assertThat(selector.select(2)).isZero();
            pair.client().write(ByteBuffer.allocate(1));
            assertThat(selector.selectNow()).isEqualTo(1);
            assertThat(selector.selectedKeys())
                    .extracting(SelectionKey::channel)
                    .isEqualTo(List.of(pair.server()));
            selector.selectedKeys().clear();
            assertThat(pair.server().read(ByteBuffer.allocate(1))).isEqualTo(1);
            assertThat(pair.server().getOption(WeftSockets.DEVICE)).isEqualTo("shm");
        }
    }

    @Test
    void anIdleConnectionDoesNotKeepTheSelectorsThatHaveWaitedForIt() throws Exception {
        Scene scene = scene(Network.EAGER, true);
        SocketChannel idle = scene.channels().server();
        idle.configureBlocking(false);
        WeakReference<Selector> used = waitInVain(scene, idle);
        Scene.awaitTrue(() -> {
            System.gc();
            return used.refersTo(null);
        });
    }

    private static WeakReference<Selector> waitInVain(Scene scene, SocketChannel channel) throws IOException {
        try (Selector selector = scene.provider().openSelector()) {
            channel.register(selector, OP_READ);
            assertThat(selector.select(50)).isZero();
            return new WeakReference<>(selector);
        }
    }

    @Test
    void aClientMayWriteAndCloseBeforeItIsAccepted() throws Exception {
        Scene scene = scene(Network.EAGER, true);
        ServerSocket listener = scene.serverSocket();
        for (int size : new int[] {0, 10, 1_000_000}) {
            try (Socket client = scene.socket()) {
                client.connect(listener.getLocalSocketAddress());
                client.getOutputStream().write(Scene.bytes(size));
            }
            assertThat(scene.own(listener.accept()).getInputStream().readAllBytes())
                    .isEqualTo(Scene.bytes(size));
        }
    }

    @Test
    void aClientThatRequiresWeftReachesAServerThatHasNotLoadedIt() throws Exception {
        ServerSocket listener = scene(MovePolicy.DEFAULT, false).serverSocket();
        Router strict = Network.router(Map.of("sockets.require", "true"), MovePolicy.DEFAULT, false, log::add);
        Scene scene = new Scene(Network.of(strict, "shm"));
        opened.addAll(List.of(strict, scene));
        scene.connect(listener, scene::socket).exchangeAndClose();
    }
}
