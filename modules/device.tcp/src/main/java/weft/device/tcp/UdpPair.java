package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Tasks;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.Addresses;
import weft.device.internal.UdpDrops;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpPair;
import weft.device.tcp.queue.TcpReceive;
import weft.device.tcp.socket.TcpFailures;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.SocketBuffers;
import weft.device.tcp.wire.TcpPairError;

/** A datagram queue pair on a UDP socket of its own, whose port is the pair's LID. */
final class UdpPair extends TcpPair implements DatagramPair {
    /** "WUD1", then the queue key, the target's number and the sender's. */
    private static final int MAGIC = 0x57554431;

    private static final int PREFIX = 16;
    private static final int DATAGRAMS_PER_POLL = 32;
    private static final int SOCKET_BUFFER = 1 << 20;

    private final int queueKey;
    private final TcpSockets sockets;
    private final InetAddress ip;
    private final DatagramChannel channel;
    private final QueuePairAddress address;
    private final AtomicLong dropped = new AtomicLong();
    private @Nullable InetSocketAddress lastSender;
    private QueuePairAddress lastSenderAddress;

    private record Target(InetSocketAddress socket, int number) implements Route {
        @Override
        public void close() {}
    }

    UdpPair(
            TcpRegionTable regions,
            TcpSockets sockets,
            InetAddress ip,
            int number,
            QueuePairConfig config,
            int queueKey)
            throws DeviceException {
        super(regions, config);
        this.queueKey = queueKey;
        this.sockets = sockets;
        this.ip = ip;
        sockets.start();
        InetSocketAddress local = new InetSocketAddress(ip, 0);
        DatagramChannel opened = null;
        try {
            opened = TcpSockets.open(SelectorProvider::openDatagramChannel, ip);
            opened.bind(local).configureBlocking(false);
            if (opened.getOption(StandardSocketOptions.SO_RCVBUF) < SOCKET_BUFFER) {
                opened.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER);
            }
            int port = ((InetSocketAddress) opened.getLocalAddress()).getPort();
            address = Addresses.ofPair(ip, port, number);
        } catch (IOException e) {
            Tasks.closeQuietly(opened);
            throw TcpFailures.ofBind(local, e);
        }
        channel = opened;
        lastSenderAddress = address;
        locked(() -> registration.join(channel, sockets.loop));
    }

    @Override
    public QueuePairAddress address() {
        return address;
    }

    @Override
    public Route route(QueuePairAddress peer) throws DeviceException {
        InetSocketAddress socket = TcpGid.socket(peer, ip);
        if (socket.getPort() == 0 || socket.getAddress() instanceof Inet4Address != ip instanceof Inet4Address) {
            throw new DeviceException(
                    Fault.UNREACHABLE,
                    "cannot send datagrams to " + Addresses.text(socket) + " from " + ip.getHostAddress());
        }
        return new Target(socket, peer.number());
    }

    @Override
    public boolean send(long id, MemorySegment source, long offset, int length, int localKey, Route route, int flags) {
        if (!(route instanceof Target target)) {
            throw new IllegalArgumentException("cannot send on a route of another device");
        }
        beforePost();
        if (sends.isFull()) {
            return false;
        }
        Status fault = null;
        if (length < 0 || length > LIMITS.mtu()) {
            fault = Status.LOCAL_LENGTH;
        } else if ((flags & Post.INLINE) != 0) {
            transmit(source, offset, length, target);
        } else if (!regions.allows(source, offset, length, localKey, false)) {
            fault = Status.LOCAL_PROTECTION;
        } else {
            try {
                transmit(source, offset, length, target);
            } catch (BadBufferException _) {
                fault = Status.LOCAL_PROTECTION;
            }
        }
        sends.prepare(id, flags);
        sends.commit();
        if (fault != null) {
            enterError(new TcpPairError(fault, fault.description()));
        } else if (!failed()) {
            sends.onIssued();
            sends.succeedBefore(sends.issued());
            if ((flags & Post.SIGNALLED) != 0) {
                registration.markDue();
            }
        }
        return true;
    }

    private void transmit(MemorySegment source, long offset, int length, Target target) {
        if (failed()) {
            return;
        }
        SocketBuffers.Buffer buffer = sockets.buffers.take();
        try {
            buffer.memory.set(Iwarp.I32, 0, MAGIC);
            buffer.memory.set(Iwarp.I32, 4, queueKey);
            buffer.memory.set(Iwarp.I32, 8, target.number());
            buffer.memory.set(Iwarp.I32, 12, address.number());
            if (length > 0) {
                BufferAccess.fromBuffer(source, offset, buffer.memory, PREFIX, length);
            }
            if (channel.send(buffer.window(0, PREFIX + length), target.socket()) == 0) {
                dropped.incrementAndGet();
            }
        } catch (IOException _) {
            dropped.incrementAndGet(); // One unreachable peer must not fail a pair that serves many.
        } finally {
            sockets.buffers.give(buffer);
        }
    }

    @Override
    public long dropped() {
        return dropped.get() + UdpDrops.at(new InetSocketAddress(ip, address.lid()));
    }

    @Override
    public void flush() {}

    @Override
    protected int progress() {
        int work = reportSuccesses();
        SocketBuffers.Buffer buffer = sockets.buffers.take();
        try {
            for (int i = 0; i < DATAGRAMS_PER_POLL && !failed(); i++, work++) {
                ByteBuffer space = buffer.window(0, PREFIX + LIMITS.mtu() + 1);
                if (!(channel.receive(space) instanceof InetSocketAddress sender)) {
                    break;
                }
                deliver(buffer.memory, space.position() - PREFIX, sender);
            }
        } catch (IOException e) {
            enterError(new TcpPairError(Status.DEVICE_FAILED, "cannot receive datagrams: " + e.getMessage()));
        } finally {
            sockets.buffers.give(buffer);
        }
        return failed() ? work + reportSuccesses() + reportFailures() : work;
    }

    private void deliver(MemorySegment datagram, int length, InetSocketAddress sender) {
        if (length < 0
                || length > LIMITS.mtu()
                || datagram.get(Iwarp.I32, 0) != MAGIC
                || datagram.get(Iwarp.I32, 4) != queueKey
                || datagram.get(Iwarp.I32, 8) != address.number()) {
            return;
        }
        if (receives().available() == 0) {
            dropped.incrementAndGet();
            return;
        }
        TcpReceive receive = receives().take();
        Status fault = place(datagram, length, receive);
        receives().recycle(receive);
        if (fault != null) {
            if (fault == Status.LOCAL_PROTECTION) {
                fail(); // An oversized datagram does not fail the pair, because anyone can send one.
            }
            handler.onReceiveFailed(receive.id, fault);
            return;
        }
        if (!sender.equals(lastSender)) {
            lastSender = sender;
            lastSenderAddress = Addresses.ofPair(sender.getAddress(), sender.getPort(), 0);
        }
        QueuePairAddress from = lastSenderAddress;
        int number = datagram.get(Iwarp.I32, 12) & TcpGid.PAIR_NUMBER_MASK;
        handler.onDatagram(receive.id, length, from.gidHigh(), from.gidLow(), from.lid(), number);
    }

    private static @Nullable Status place(MemorySegment datagram, int length, TcpReceive receive) {
        if (!receive.usable) {
            return Status.LOCAL_PROTECTION;
        }
        if (HEADER + length > receive.capacity) {
            return Status.LOCAL_LENGTH;
        }
        try {
            BufferAccess.toBuffer(datagram, PREFIX, receive.buffer, receive.offset + HEADER, length);
            return null;
        } catch (BadBufferException _) {
            return Status.LOCAL_PROTECTION;
        }
    }

    @Override
    protected void disconnect(@Nullable TcpPairError cause) {
        sockets.loop.release(channel);
    }
}
