package weft.dropin.programs;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.util.function.Supplier;

/** Chooses among Netty's transports in the ways that programs do, and tells whether each choice can listen and connect. */
public final class NettyTransports {
    private NettyTransports() {}

    private enum Transport {
        NIO(NioIoHandler::newFactory, NioServerSocketChannel.class, NioSocketChannel.class),
        EPOLL(EpollIoHandler::newFactory, EpollServerSocketChannel.class, EpollSocketChannel.class),
        URING(IoUringIoHandler::newFactory, IoUringServerSocketChannel.class, IoUringSocketChannel.class);

        @SuppressWarnings("ImmutableEnumChecker") // It is a method reference.
        final Supplier<IoHandlerFactory> handlers;

        final Class<? extends ServerChannel> server;
        final Class<? extends Channel> client;

        Transport(
                Supplier<IoHandlerFactory> handlers,
                Class<? extends ServerChannel> server,
                Class<? extends Channel> client) {
            this.handlers = handlers;
            this.server = server;
            this.client = client;
        }
    }

    /** Each argument is one way to choose. */
    public static void main(String[] args) throws IOException {
        try (var listener = new ServerSocket(0, 0, Programs.HOST)) {
            SocketAddress address = listener.getLocalSocketAddress();
            for (String way : args) {
                System.out.println(
                        switch (way) {
                            case "best" -> use(best(), address);
                            case "cause" ->
                                use(Epoll.unavailabilityCause() == null ? Transport.EPOLL : Transport.NIO, address);
                            case "guard" -> use(guarded(), address);
                            case "shaded" ->
                                "shaded " + io.grpc.netty.shaded.io.netty.channel.epoll.Epoll.isAvailable();
                            case "datagram" -> connect(loop(Transport.EPOLL), EpollDatagramChannel.class, address);
                            default -> use(Transport.valueOf(way), address);
                        });
            }
        }
        System.exit(0);
    }

    private static Transport best() {
        return IoUring.isAvailable() ? Transport.URING : Epoll.isAvailable() ? Transport.EPOLL : Transport.NIO;
    }

    private static Transport guarded() {
        if (!Epoll.isAvailable()) {
            throw new IllegalStateException("this program needs epoll", Epoll.unavailabilityCause());
        }
        return Transport.EPOLL;
    }

    private static String use(Transport transport, SocketAddress server) {
        EventLoopGroup loop = loop(transport);
        ChannelFuture listening = new ServerBootstrap()
                .group(loop)
                .channel(transport.server)
                .childHandler(new ChannelInboundHandlerAdapter())
                .bind(Programs.HOST, 0);
        return transport + " " + outcome(listening) + " " + connect(loop, transport.client, server);
    }

    private static String connect(EventLoopGroup loop, Class<? extends Channel> type, SocketAddress server) {
        return outcome(new Bootstrap()
                .group(loop)
                .channel(type)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(server));
    }

    private static EventLoopGroup loop(Transport transport) {
        return new MultiThreadIoEventLoopGroup(1, transport.handlers.get());
    }

    private static String outcome(ChannelFuture future) {
        Throwable failure = future.awaitUninterruptibly().cause();
        if (failure != null) {
            System.err.println(failure);
        }
        return failure == null ? "ok" : failure instanceof IOException ? "refused" : "broken";
    }
}
