package weft.dropin.programs;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import java.util.concurrent.CountDownLatch;

/** Netty's NIO transport. The client sends more than any buffer holds. */
public final class NettyEcho {
    private NettyEcho() {}

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var _ = context.writeAndFlush(message);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            var listener = new ServerBootstrap()
                    .group(oneLoop(), oneLoop())
                    .channel(NioServerSocketChannel.class)
                    .childHandler(new Echo())
                    .bind(Programs.HOST, 0)
                    .sync()
                    .channel();
            Programs.serve(((InetSocketAddress) listener.localAddress()).getPort());
        }
        byte[] sent = Programs.payload(30_000_000);
        ByteBuf received = Unpooled.buffer(sent.length, sent.length);
        CountDownLatch done = new CountDownLatch(1);
        connect(args, new SimpleChannelInboundHandler<ByteBuf>() {
            @Override
            public void channelActive(ChannelHandlerContext context) {
                var _ = context.writeAndFlush(Unpooled.wrappedBuffer(sent));
            }

            @Override
            protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
                if (!received.writeBytes(message).isWritable()) {
                    done.countDown();
                }
            }
        });
        done.await();
        Programs.expect(sent, ByteBufUtil.getBytes(received));
        Programs.succeed();
    }

    /** Connects a handler to the server that a client was given. */
    public static Channel connect(String[] args, ChannelHandler handler) throws InterruptedException {
        return new Bootstrap()
                .group(oneLoop())
                .channel(NioSocketChannel.class)
                .handler(handler)
                .connect(Programs.server(args))
                .sync()
                .channel();
    }

    private static EventLoopGroup oneLoop() {
        return new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    }
}
