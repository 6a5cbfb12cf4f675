package weft.dropin.programs.timed;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Executors;
import weft.dropin.programs.Programs;

/** 64 KiB writes on a blocking channel, to a server that reads them all. */
public final class ChannelFlood {
    private static final int SIZE = 64 << 10;

    private ChannelFlood() {}

    public static void main(String[] args) throws Exception {
        ByteBuffer buffer = ByteBuffer.allocateDirect(SIZE);
        if (args.length == 0) {
            ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(Programs.HOST, 0));
            var _ = Executors.newSingleThreadExecutor().submit(() -> {
                try (SocketChannel channel = listener.accept()) {
                    while (channel.read(buffer.clear()) >= 0) {}
                    return null;
                }
            });
            Programs.serve(listener.socket().getLocalPort());
        }
        try (SocketChannel channel = SocketChannel.open(Programs.server(args))) {
            Rounds.warmUpAndOffer(
                    "gigabytes_per_second",
                    () -> SIZE / Rounds.micros(Rounds.NANOS, () -> channel.write(buffer.clear())) / 1000);
        }
    }
}
