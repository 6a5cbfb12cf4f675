package weft.sockets;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Socket channels beside the JDK's. */
class ChannelBehaviourTest {
    @Test
    void everyCallInEveryState() throws Exception {
        Scene.compare(scene -> {
            ServerSocketChannel listener = scene.serverChannel();
            SocketChannel channel = scene.channel();
            survey(scene, "new", channel);
            scene.see("finish early", channel::finishConnect);
            scene.see("unresolved", () -> channel.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 1)));
            channel.configureBlocking(false);
            scene.see("connect", () -> channel.connect(listener.getLocalAddress()));
            survey(scene, "pending", channel);
            scene.see("connect pending", () -> channel.connect(listener.getLocalAddress()));
            scene.see("bind pending", () -> channel.bind(null));
            scene.own(listener.accept());
            Scene.awaitTrue(channel::finishConnect);
            scene.expectDevice(channel.socket());
            survey(scene, "connected", channel);
            scene.see("connect again", () -> channel.connect(listener.getLocalAddress()));
            scene.see("bind", () -> channel.bind(null));
            scene.see("stream", () -> channel.socket().getInputStream().read());
            scene.see("read-only", () -> channel.read(ByteBuffer.allocate(1).asReadOnlyBuffer()));
            channel.shutdownInput().shutdownOutput();
            survey(scene, "shut", channel);
            channel.close();
            survey(scene, "closed", channel);
            scene.see("finish closed", channel::finishConnect);
        });
    }

    private static void survey(Scene scene, String state, SocketChannel channel) {
        scene.see(state, () -> List.of(channel.isOpen(), channel.isConnected(), channel.isConnectionPending()));
        scene.see(state + " text", () -> channel.toString().replaceAll(":\\d+", ""));
        scene.see(
                state + " addresses",
                () -> (channel.getLocalAddress() == null) + " " + (channel.getRemoteAddress() == null));
        scene.see(state + " read", () -> channel.read(ByteBuffer.allocate(1)));
        scene.see(state + " empty read", () -> channel.read(ByteBuffer.allocate(0)));
        scene.see(state + " write", () -> channel.write(ByteBuffer.allocate(1)));
        scene.see(state + " option", () -> channel.getOption(StandardSocketOptions.TCP_NODELAY));
    }

    @Test
    void scatterAndGatherWithEveryKindOfBuffer() throws Exception {
        Scene.compare(scene -> {
            var pair = scene.channels();
            ByteBuffer[] sources = new ByteBuffer[40];
            Arrays.setAll(sources, i -> switch (i % 4) {
                case 0 -> ByteBuffer.wrap(Scene.bytes(i * 10));
                case 1 ->
                    ByteBuffer.allocateDirect(500).put(Scene.bytes(400)).flip().position(i);
                case 2 -> ByteBuffer.wrap(Scene.bytes(300)).slice(i, 100).position(3);
                default -> ByteBuffer.wrap(Scene.bytes(200)).position(i).asReadOnlyBuffer();
            });
            long written = pair.client().write(sources, 1, 38);
            scene.see(
                    "written",
                    () -> written + " "
                            + Stream.of(sources).map(ByteBuffer::remaining).toList());
            Scene.awaitTrue(() -> pair.server().socket().getInputStream().available() == written);
            ByteBuffer[] targets = {
                ByteBuffer.allocate(0),
                ByteBuffer.allocateDirect(777).position(7),
                ByteBuffer.allocate(20_000).slice(9, 19_000)
            };
            scene.see("read", () -> pair.server().read(targets));
            scene.see(
                    "content",
                    () -> Stream.of(targets)
                            .map(target -> target.flip().hashCode())
                            .toList());
            scene.see("bad range", () -> pair.server().read(targets, 2, 2));
            pair.client().close();
            scene.see("end", () -> pair.server().read(targets));
        });
    }

    @Test
    void filesGoBothWays(@TempDir Path folder) throws Exception {
        Path source = Files.write(folder.resolve("source"), Scene.bytes(1_000_000));
        Scene.compare(scene -> {
            var pair = scene.channels();
            FileChannel from = scene.own(FileChannel.open(source));
            for (long done = 0; done < from.size(); ) {
                done += from.transferTo(done, from.size(), pair.client());
            }
            pair.client().close();
            Path copy = Files.createTempFile(folder, "copy", "");
            FileChannel to = scene.own(FileChannel.open(copy, StandardOpenOption.WRITE));
            while (to.transferFrom(pair.server(), to.size(), 1 << 30) > 0) {}
            scene.see("first difference", () -> Files.mismatch(source, copy));
        });
    }

    @Test
    void anInterruptClosesOnlyABlockingChannel() throws Exception {
        Scene.compare(scene -> {
            for (boolean blocking : new boolean[] {false, true}) {
                SocketChannel channel = scene.channels().client();
                channel.configureBlocking(blocking);
                Thread.currentThread().interrupt();
                scene.see("write", () -> channel.write(ByteBuffer.allocate(1)));
                scene.see("after", () -> Thread.interrupted() + " " + channel.isOpen());
            }
        });
    }

    @Test
    void closingWithBytesUnreadResets() throws Exception {
        Scene.compare(scene -> {
            var pair = scene.channels();
            pair.client().write(ByteBuffer.allocate(10));
            Scene.awaitTrue(() -> pair.server().socket().getInputStream().available() > 0);
            pair.server().close();
            scene.see("read", () -> pair.client().read(ByteBuffer.allocate(1)));
        });
    }

    @Test
    void aConnectionCanBeAcceptedAsSoonAsConnectReturns() throws Exception {
        Scene.compare(scene -> {
            ServerSocketChannel listener = scene.unboundServerChannel();
            scene.see("unbound", listener::accept);
            listener.bind(new InetSocketAddress(Network.LOOPBACK, 0)).configureBlocking(false);
            scene.see("nobody", listener::accept);
            for (int i = 0; i < 20; i++) {
                scene.channel().connect(listener.getLocalAddress());
                scene.see("accepted", () -> scene.own(listener.accept()).isBlocking());
            }
            listener.close();
            scene.see("closed", listener::accept);
        });
    }

    @Test
    void aPendingConnectCanBeFinishedInBlockingMode() throws Exception {
        Scene.compare(scene -> {
            for (SocketAddress target : List.of(scene.serverChannel().getLocalAddress(), scene.deafAddress())) {
                SocketChannel channel = scene.channel();
                channel.configureBlocking(false);
                channel.connect(target);
                channel.configureBlocking(true);
                scene.see("finish", channel::finishConnect);
                scene.see("open", channel::isOpen);
            }
        });
    }
}
