package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.Addresses;
import weft.device.internal.WorkRequestPair;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpPair;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.socket.MpaHandshake;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.stream.FrameReader;
import weft.device.tcp.stream.InliningBarrier;
import weft.device.tcp.stream.IwarpStream;
import weft.device.tcp.stream.ReceiveMatcher;
import weft.device.tcp.wire.FrameInput;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.TcpPairError;

/** A reliable queue pair. It accepts posts before its connection exists, and sends them once connected. */
final class TcpReliablePair extends TcpPair implements WorkRequestPair {
    private final TcpSockets sockets;
    private final InetAddress ip;
    private final ReceiveMatcher arrivals = new ReceiveMatcher(receives());
    private TcpPairListener.@Nullable Connector connector;
    private @Nullable PathOptions options;
    private @Nullable Established connection;
    private Runnable onDisconnected = () -> {};
    private boolean peerSilent;

    private record Established(SocketChannel channel, IwarpStream stream, TcpWatchdog watchdog) {}

    TcpReliablePair(TcpRegionTable regions, TcpSockets sockets, InetAddress ip, QueuePairConfig config)
            throws DeviceException {
        super(regions, config);
        this.sockets = sockets;
        this.ip = ip;
    }

    void useConnector(TcpPairListener.Connector assigned) {
        connector = assigned;
    }

    @Override
    public QueuePairAddress address() {
        return connector != null ? connector.address() : Addresses.ofPair(ip, 0, 0);
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions path) throws DeviceException {
        if (connector == null || options != null) {
            throw new IllegalStateException("the queue pair is connected already, or belongs to an identifier");
        }
        if (peer.equals(address())) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot connect a queue pair to itself; create a second one");
        }
        allowPosts(path);
        if (!failed()) {
            connector.connect(peer, path);
        }
    }

    void allowPosts(PathOptions path) {
        options = path;
    }

    /** Takes over the socket of a finished handshake. {@code onEnd} runs when the connection is over. */
    void attach(MpaHandshake.Result result, Runnable onEnd) {
        if (!failed()) {
            try {
                connection = establish(result);
                onDisconnected = onEnd;
                registration.join(result.channel(), sockets.loop);
                flush();
                return;
            } catch (OutOfMemoryError e) {
                enterError(TcpPairError.outOfMemory(e));
            }
        }
        sockets.linger(result.channel(), ByteBuffer.allocate(0), true, onEnd);
    }

    private Established establish(MpaHandshake.Result result) {
        FrameInput input = new FrameInput(result.channel(), sockets.buffers, result.crc());
        FrameOutput output = new FrameOutput(result.channel(), sockets.buffers, result.crc());
        if (result.firstByte() >= 0) {
            input.push((byte) result.firstByte());
        }
        // The first frame also serves as RFC 6581's "ready to receive".
        output.note(Iwarp.NOTE_HELLO, Objects.requireNonNull(options).notReadyRetries());
        IwarpStream stream = new IwarpStream(input, output, regions, sends, arrivals, result.readWindow());
        stream.expect(result.peer());
        return new Established(result.channel(), stream, new TcpWatchdog(this, stream, sockets.loop, sockets.timeout));
    }

    @Override
    public boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (arrivals.holdsReceive()) {
            return false;
        }
        leaveSharedQueue();
        arrivals.drawFrom(receives());
        return receive(id, buffer, offset, length, localKey);
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        return regions.allocate(size, access);
    }

    @Override
    public boolean post(
            Kind kind,
            long id,
            MemorySegment buffer,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate,
            long operand,
            long replacement) {
        beforePost();
        if (options == null && !failed()) {
            throw new IllegalStateException("the queue pair is not connected; only receives may be posted yet");
        }
        if (sends.isFull()) {
            return false;
        }
        TcpWorkRequest operation = sends.prepare(id, flags);
        operation.kind = kind;
        operation.remoteAddress = remoteAddress;
        operation.remoteKey = remoteKey;
        operation.immediate = immediate;
        operation.operand = operand;
        operation.replacement = replacement;
        operation.buffer = buffer;
        operation.offset = offset;
        operation.length = length;
        if (length < 0 || length > LIMITS.message()) {
            operation.fault = Status.LOCAL_LENGTH;
        } else if (operation.has(Post.INLINE) && !kind.fetches()) {
            try {
                return postInline(operation);
            } finally {
                operation.releaseSource();
            }
        } else if (!regions.allows(buffer, offset, length, localKey, kind.fetches())) {
            operation.fault = Status.LOCAL_PROTECTION;
        }
        sends.commit();
        return true;
    }

    private boolean postInline(TcpWorkRequest operation) {
        if (operation.length > 0) {
            Objects.checkFromIndexSize(operation.offset, operation.length, operation.buffer.byteSize());
        }
        try {
            if (connection != null && InliningBarrier.sendInline(connection.stream(), operation)) {
                return true;
            }
        } catch (TcpPairError e) {
            enterError(e);
        }

        if (!failed()) {
            if (operation.length > inlineLimit()) {
                return false;
            }
            operation.keepCopy(inlineLimit());
        }
        sends.commit();
        return true;
    }

    @Override
    public void flush() {
        transmit();
        if (connection != null) {
            updateInterests(connection);
        }
    }

    /** Arranges for the pair to be polled when it can next do something. Called after the stream's I/O. */
    private void updateInterests(Established current) {
        IwarpStream stream = current.stream();
        FrameReader reader = stream.reader();
        boolean urgent = stream.hasUrgentOutput();
        registration.want((reader.listening() ? SelectionKey.OP_READ : 0) | (urgent ? SelectionKey.OP_WRITE : 0));
        if (reader.paused()
                || (!urgent && stream.hasOutput())
                || (reader.stalled() && receives().available() > 0)) {
            registration.markDue();
        } else if (reader.stalled()) {
            receives().await(this);
        }
        if (stream.isPeerForeign() && sends.hasSuccesses()) {
            signal(); // These successes came from a write to the socket, and no input will follow them.
        }
        current.watchdog().observe();
    }

    private boolean transmit() {
        try {
            return connection != null && InliningBarrier.transmit(connection.stream());
        } catch (TcpPairError e) {
            enterError(e);
        }
        return true;
    }

    private boolean receive() {
        try {
            return connection != null && InliningBarrier.receive(connection.stream());
        } catch (TcpPairError e) {
            enterError(e);
        }
        return true;
    }

    @Override
    protected int progress() {
        int work = transmit() ? 1 : 0;
        work += receive() ? 1 : 0;
        work += reportSuccesses();
        boolean arrived = !arrivals.isEmpty();
        for (; !arrivals.isEmpty(); work++) {
            arrivals.reportOldest(handler);
        }
        // A message is often answered at once, so its acknowledgement waits one poll for a reply to travel with.
        if (connection != null && (!arrived || connection.stream().hasUrgentOutput())) {
            work += transmit() ? 1 : 0;
        }
        if (connection != null) {
            updateInterests(connection);
        } else if (failed() && arrivals.isEmpty()) {
            work += reportFailures();
        }
        return work;
    }

    /** Does the I/O of a poll on the device's thread, and leaves the reporting to the owner. */
    void serve() {
        receive();
        flush();
        if (sends.hasSuccesses() || !arrivals.isEmpty()) {
            signal();
        }
    }

    /** Enters the error state without a lingering close, because the peer has stopped answering. */
    void abort(TcpPairError cause) {
        peerSilent = true;
        enterError(cause);
    }

    @Override
    protected void disconnect(@Nullable TcpPairError cause) {
        arrivals.abandon(Status.FLUSHED);
        if (connector != null) {
            connector.close();
        }
        if (connection != null) {
            connection.watchdog().stop();
            ByteBuffer lastBytes = connection.stream().close(cause == null ? null : cause.termination);
            sockets.linger(connection.channel(), lastBytes, !peerSilent, onDisconnected);
            connection = null;
        }
    }

    @Override
    public void close() {
        super.close();
        arrivals.discard();
    }
}
