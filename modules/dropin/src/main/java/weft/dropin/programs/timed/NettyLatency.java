package weft.dropin.programs.timed;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import weft.dropin.programs.NettyEcho;

/** A client of {@link NettyEcho} with one 64-byte message under way. */
public final class NettyLatency extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int SIZE = 64;

    private final Rounds rounds = new Rounds();
    private int received;

    private NettyLatency() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            NettyEcho.main(args);
        }
        NettyEcho.connect(args, new NettyLatency());
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        received = 0;
        var _ = context.writeAndFlush(context.alloc().ioBuffer(SIZE).writeZero(SIZE));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
        received += message.readableBytes();
        if (received < SIZE) {
            return;
        }
        if (rounds.next()) {
            channelActive(context);
        } else {
            System.out.println("micros " + rounds.meanMicros());
            System.exit(0);
        }
    }
}
