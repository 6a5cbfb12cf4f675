package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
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

/** A datagram queue pair on a UDP socket of its own, whose port is the pair's LID. */
final class UdpPair extends Pair implements DatagramPair {
    /** "WUD1", then the queue key, the target's number and the sender's. */
    private static final int MAGIC = 0x57554431;

    private static final int PREFIX = 16;
    private static final int DATAGRAMS_PER_POLL = 32;
    private static final int SOCKET_BUFFER = 1 << 20;

    private final int queueKey;
    private final EventLoop loop;
    private final DatagramChannel channel;
    private final QueuePairAddress address;
    private final AtomicLong dropped = new AtomicLong();
    private @Nullable InetSocketAddress lastSender;
    private QueuePairAddress lastSenderAddress;

    private record Target(InetSocketAddress socket, int number) implements Route {
        @Override
        public void close() {}
    }

    UdpPair(Domain domain, QueuePairConfig config, int queueKey) throws DeviceException {
        super(domain, config);
        this.queueKey = queueKey;
        loop = device.loop();
        InetSocketAddress local = new InetSocketAddress(domain.adapter().address(), 0);
        DatagramChannel opened = null;
        try {
            opened = Platform.datagramSocket(local.getAddress());
            opened.bind(local).configureBlocking(false);
            if (opened.getOption(StandardSocketOptions.SO_RCVBUF) < SOCKET_BUFFER) {
                opened.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER);
            }
            int port = ((InetSocketAddress) opened.getLocalAddress()).getPort();
            address = Gid.address(local.getAddress(), port, device.randomPairNumber());
        } catch (IOException e) {
            Tasks.closeQuietly(opened);
            throw Failures.ofBind(local, e);
        }
        channel = opened;
        lastSenderAddress = address;
        queue.locked(() -> membership.join(channel, loop));
    }

    @Override
    public QueuePairAddress address() {
        return address;
    }

    @Override
    public Route route(QueuePairAddress peer) throws DeviceException {
        InetAddress local = domain.adapter().address();
        InetSocketAddress socket = Gid.socket(peer, local);
        if (socket.getPort() == 0 || socket.getAddress() instanceof Inet4Address != local instanceof Inet4Address) {
            throw new DeviceException(
                    Fault.UNREACHABLE,
                    "cannot send datagrams to " + Addresses.text(socket) + " from " + local.getHostAddress());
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
        if (length < 0 || length > TcpAdapter.LIMITS.mtu()) {
            fault = Status.LOCAL_LENGTH;
        } else if ((flags & Post.INLINE) != 0) {
            transmit(source, offset, length, target);
        } else if (!domain.allows(source, offset, length, localKey, false)) {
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
            breakDown(new Breakage(fault, fault.description()));
        } else if (!failed()) {
            sends.onIssued();
            sends.succeedBefore(sends.issued());
            if ((flags & Post.SIGNALLED) != 0) {
                membership.markDue();
            }
        }
        return true;
    }

    private void transmit(MemorySegment source, long offset, int length, Target target) {
        if (failed()) {
            return;
        }
        Buffers.Buffer buffer = device.buffers().take();
        try {
            buffer.memory.set(Wire.I32, 0, MAGIC);
            buffer.memory.set(Wire.I32, 4, queueKey);
            buffer.memory.set(Wire.I32, 8, target.number());
            buffer.memory.set(Wire.I32, 12, address.number());
            if (length > 0) {
                BufferAccess.fromBuffer(source, offset, buffer.memory, PREFIX, length);
            }
            if (channel.send(buffer.window(0, PREFIX + length), target.socket()) == 0) {
                dropped.incrementAndGet();
            }
        } catch (IOException _) {
            dropped.incrementAndGet(); // One unreachable peer must not fail a pair that serves many.
        } finally {
            device.buffers().give(buffer);
        }
    }

    @Override
    public long dropped() {
        return dropped.get()
                + UdpDrops.at(new InetSocketAddress(domain.adapter().address(), address.lid()));
    }

    @Override
    public void flush() {}

    @Override
    int progress() {
        int work = reportSuccesses();
        Buffers.Buffer buffer = device.buffers().take();
        try {
            for (int i = 0; i < DATAGRAMS_PER_POLL && !failed(); i++, work++) {
                ByteBuffer space = buffer.window(0, PREFIX + TcpAdapter.LIMITS.mtu() + 1);
                if (!(channel.receive(space) instanceof InetSocketAddress sender)) {
                    break;
                }
                deliver(buffer.memory, space.position() - PREFIX, sender);
            }
        } catch (IOException e) {
            breakDown(new Breakage(Status.DEVICE_FAILED, "cannot receive datagrams: " + e.getMessage()));
        } finally {
            device.buffers().give(buffer);
        }
        return failed() ? work + reportSuccesses() + reportFailures() : work;
    }

    private void deliver(MemorySegment datagram, int length, InetSocketAddress sender) {
        if (length < 0
                || length > TcpAdapter.LIMITS.mtu()
                || datagram.get(Wire.I32, 0) != MAGIC
                || datagram.get(Wire.I32, 4) != queueKey
                || datagram.get(Wire.I32, 8) != address.number()) {
            return;
        }
        if (receives.available() == 0) {
            dropped.incrementAndGet();
            return;
        }
        Receive receive = receives.take();
        Status fault = place(datagram, length, receive);
        receives.recycle(receive);
        if (fault != null) {
            if (fault == Status.LOCAL_PROTECTION) {
                fail(); // Not for a datagram that is too long: anyone can send one.
            }
            handler.onReceiveFailed(receive.id, fault);
            return;
        }
        if (!sender.equals(lastSender)) {
            lastSender = sender;
            lastSenderAddress = Gid.address(sender.getAddress(), sender.getPort(), 0);
        }
        QueuePairAddress from = lastSenderAddress;
        int number = datagram.get(Wire.I32, 12) & TcpDevice.PAIR_NUMBER_MASK;
        handler.onDatagram(receive.id, length, from.gidHigh(), from.gidLow(), from.lid(), number);
    }

    private static @Nullable Status place(MemorySegment datagram, int length, Receive receive) {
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
    void disconnect(@Nullable Breakage cause) {
        loop.release(channel);
    }
}
