package weft.bench;

import static java.net.StandardSocketOptions.TCP_NODELAY;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.HdrHistogram.Histogram;

/** Blocking {@link SocketChannel}s with direct buffers, between two processes. Prints one figure. */
final class LoopbackTcp {
    private static final long WARM_UP_NANOS = 700_000_000;
    private static final long MEASURED_NANOS = 1_000_000_000;

    private final SocketChannel channel;
    private final ByteBuffer buffer;

    private LoopbackTcp(SocketChannel channel, int size) throws IOException {
        this.channel = channel.setOption(TCP_NODELAY, true);
        this.buffer = ByteBuffer.allocateDirect(size);
    }

    /** Takes a metric and a size. The peer that it starts is also given the port. */
    static void main(String[] args) throws IOException {
        boolean latency = Metric.valueOf(args[0]) == Metric.LATENCY;
        int size = Integer.parseInt(args[1]);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (args.length > 2) {
            try (var channel = SocketChannel.open(new InetSocketAddress(loopback, Integer.parseInt(args[2])))) {
                new LoopbackTcp(channel, size).serve(latency);
            }
            return;
        }
        try (var listener = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
                var _ = Child.start(Child.java(
                        LoopbackTcp.class, args[0], size, listener.socket().getLocalPort()));
                var channel = listener.accept()) {
            var tcp = new LoopbackTcp(channel, size);
            IO.println(latency ? tcp.latency() : tcp.bandwidth());
        }
    }

    private void serve(boolean echo) throws IOException {
        while (read()) {
            if (echo) {
                write();
            }
        }
    }

    private double latency() throws IOException {
        var roundTrips = new Histogram(3);
        pingPong(WARM_UP_NANOS, roundTrips);
        roundTrips.reset();
        pingPong(MEASURED_NANOS, roundTrips);
        return roundTrips.getValueAtPercentile(50) / 2e3;
    }

    private void pingPong(long nanos, Histogram roundTrips) throws IOException {
        long last = System.nanoTime();
        for (long start = last; last - start < nanos; ) {
            write();
            if (!read()) {
                throw new IOException("the peer closed early");
            }
            long now = System.nanoTime();
            roundTrips.recordValue(now - last);
            last = now;
        }
    }

    /** The socket's buffers are as full at the start as at the end, so what was written was delivered. */
    private double bandwidth() throws IOException {
        flood(WARM_UP_NANOS);
        long start = System.nanoTime();
        return (double) flood(MEASURED_NANOS) / (System.nanoTime() - start);
    }

    private long flood(long nanos) throws IOException {
        long bytes = 0;
        for (long start = System.nanoTime(); System.nanoTime() - start < nanos; bytes += buffer.capacity()) {
            write();
        }
        return bytes;
    }

    private void write() throws IOException {
        for (buffer.clear(); buffer.hasRemaining(); ) {
            channel.write(buffer);
        }
    }

    private boolean read() throws IOException {
        for (buffer.clear(); buffer.hasRemaining(); ) {
            if (channel.read(buffer) < 0) {
                return false;
            }
        }
        return true;
    }
}
