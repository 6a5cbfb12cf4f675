package weft.dropin.programs.timed;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import weft.dropin.programs.NettyEcho;

/** A client of {@link NettyEcho} with one 64-byte message under way. */
public final class NettyLatency extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int SIZE = 64;

    private final BlockingQueue<Double> figures = new LinkedBlockingQueue<>();
    private int received;
    private long start;
    private long trips;

    private NettyLatency() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            NettyEcho.main(args);
        }
        NettyLatency client = new NettyLatency();
        Channel channel = NettyEcho.connect(args, client);
        Rounds.warmUpAndOffer("micros", () -> {
            channel.eventLoop().execute(() -> client.beginRound(channel));
            return client.figures.take();
        });
    }

    private void beginRound(Channel channel) {
        start = System.nanoTime();
        trips = 0;
        send(channel);
    }

    private void send(Channel channel) {
        received = 0;
        var _ = channel.writeAndFlush(channel.alloc().ioBuffer(SIZE).writeZero(SIZE));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
        received += message.readableBytes();
        if (received < SIZE) {
            return;
        }
        trips++;
        long elapsed = System.nanoTime() - start;
        if (elapsed < Rounds.NANOS) {
            send(context.channel());
        } else {
            figures.add(elapsed / 1e3 / trips);
        }
    }
}
