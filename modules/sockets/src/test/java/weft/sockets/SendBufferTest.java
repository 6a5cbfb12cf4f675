package weft.sockets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What programs expect of the kernel's buffers. */
class SendBufferTest {
    @ParameterizedTest
    @ValueSource(ints = {100, 65_536})
    void aWriterGetsAsFarAheadAsOverTcp(int writeSize) throws Exception {
        assertThat(lead(Network.WEFT, writeSize))
                .isGreaterThanOrEqualTo(Math.min(lead(Network.JDK, writeSize), 4 << 20));
    }

    private static long lead(Network network, int writeSize) throws Exception {
        try (Scene scene = new Scene(network)) {
            SocketChannel writer = scene.channels().client();
            writer.configureBlocking(false);
            ByteBuffer source = ByteBuffer.allocateDirect(writeSize);
            long total = 0;
            for (int count; (count = writer.write(source.clear())) > 0; ) {
                total += count;
            }
            assertThat(total).as("a buffer has a limit").isLessThan(64 << 20);
            return total;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"nothing", "shutdown", "close"})
    void singleBytesArriveWhateverTheWriterDoesNext(String next) throws Exception {
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.sockets(false);
            byte[] sent = Scene.bytes(600_000);
            OutputStream out = pair.client().getOutputStream();
            for (byte value : sent) {
                out.write(value);
            }
            switch (next) {
                case "shutdown" -> pair.client().shutdownOutput();
                case "close" -> pair.client().close();
                default -> {}
            }
            pair.server().setSoTimeout(Scene.PATIENCE_MILLIS);
            InputStream in = pair.server().getInputStream();
            assertThat(next.equals("nothing") ? in.readNBytes(sent.length) : in.readAllBytes())
                    .isEqualTo(sent);
        }
    }

    @Test
    void aReaderThatPausesGetsEveryByteInOrder() throws Exception {
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.sockets(false);
            pair.client().setSendBufferSize(50_000);
            byte[] sent = Scene.bytes(12 << 20);
            FutureTask<Void> writer = new FutureTask<>(() -> {
                try (OutputStream out = pair.client().getOutputStream()) {
                    SplittableRandom sizes = new SplittableRandom(1);
                    for (int done = 0, size; done < sent.length; done += size) {
                        size = Math.min(sent.length - done, 1 << sizes.nextInt(19));
                        out.write(sent, done, size);
                    }
                }
                return null;
            });
            Thread.ofVirtual().start(writer);
            ByteBuffer received = ByteBuffer.allocate(sent.length);
            while (received.hasRemaining()) {
                received.put(pair.server().getInputStream().readNBytes(Math.min(received.remaining(), 333_333)));
                Thread.sleep(2);
            }
            writer.get();
            assertThat(Arrays.mismatch(received.array(), sent)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @CsvSource({"false, 6000, 1200", "true, 6000, 0", "true, 2000, 0", "true, 300, 0"})
    void smallWritesSurviveACloseWithInputUnread(boolean channel, int writes, int pauseMillis) throws Exception {
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.sockets(channel);
            pair.server().getOutputStream().write(1);
            Scene.awaitTrue(() -> pair.client().getInputStream().available() > 0);
            for (int i = 0; i < writes; i++) {
                pair.client().getOutputStream().write(Scene.bytes(2));
            }
            pair.client().close();
            Thread.sleep(pauseMillis); // Longer than Weft takes to look at a closed socket.
            assertThat(pair.server().getInputStream().readNBytes(2 * writes)).hasSize(2 * writes);
        }
    }

    @Test
    void aLingeringCloseWaitsForTheReader() throws Exception {
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.sockets(false);
            pair.client().setSoLinger(true, 60);
            pair.client().getOutputStream().write(new byte[3 << 20]);
            Scene.Blocked close = scene.block(false, () -> {
                pair.client().close();
                return "closed";
            });
            assertThat(pair.server().getInputStream().readAllBytes()).hasSize(3 << 20);
            assertThat(close.outcome().get()).isEqualTo("closed");
        }
    }

    @Test
    void aWriterBlockedOnAPeerThatHasClosedIsReset() throws Exception {
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.sockets(false);
            pair.server().getOutputStream().write(new byte[3 << 20]);
            pair.server().close();
            assertThatThrownBy(() -> pair.client().getOutputStream().write(new byte[8 << 20]))
                    .isInstanceOf(SocketException.class);
        }
    }

    @Test
    void steadyTrafficAllocatesNothing() throws Exception {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Scene scene = new Scene(Network.WEFT)) {
            var pair = scene.channels();
            Selector selector = scene.selector();
            pair.server().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            ByteBuffer buffer = ByteBuffer.allocateDirect(64);
            long before = 0;
            for (int i = -5000; i < 10_000; i++) {
                before = i == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
                pair.client().write(buffer.clear());
                selector.select();
                selector.selectedKeys().clear();
                pair.server().read(buffer.clear());
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                    .as("bytes for 10,000 messages")
                    .isLessThan(10_000);
        }
    }
}
