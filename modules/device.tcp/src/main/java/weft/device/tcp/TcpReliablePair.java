package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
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
import weft.device.ReliablePair;
import weft.device.Status;

/** A reliable queue pair. It takes posts before its connection exists, and sends them when it does. */
final class TcpReliablePair extends Pair implements ReliablePair {
    private final Arrivals arrivals = new Arrivals(receives);
    private @Nullable Meeting meeting;
    private @Nullable PathOptions options;
    private @Nullable Link link;
    private Runnable onDisconnected = () -> {};
    private boolean peerSilent;

    TcpReliablePair(Domain domain, QueuePairConfig config) throws DeviceException {
        super(domain, config);
    }

    void meetAt(Meeting place) {
        meeting = place;
    }

    @Override
    public QueuePairAddress address() {
        return meeting != null
                ? meeting.address()
                : Gid.address(domain.adapter().address(), 0, 0);
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions path) throws DeviceException {
        if (meeting == null || options != null) {
            throw new IllegalStateException("the queue pair is connected already, or belongs to an identifier");
        }
        if (peer.equals(address())) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot connect a queue pair to itself; create a second one");
        }
        allowPosts(path);
        if (!failed()) {
            meeting.connect(peer, path);
        }
    }

    void allowPosts(PathOptions path) {
        options = path;
    }

    /** Takes over the socket of a finished handshake. {@code onEnd} runs when the connection is over. */
    void attach(Handshake.Result result, Runnable onEnd) {
        if (!failed()) {
            try {
                link = new Link(
                        this, result, arrivals, Objects.requireNonNull(options).notReadyRetries());
                onDisconnected = onEnd;
                membership.join(result.channel(), result.loop());
                flush();
                return;
            } catch (OutOfMemoryError e) {
                breakDown(outOfMemory(e));
            }
        }
        device.linger(result.channel(), ByteBuffer.allocate(0), true, onEnd);
    }

    @Override
    public boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (arrivals.holdsReceive()) {
            return false;
        }
        leaveSharedQueue();
        arrivals.drawFrom(receives);
        return receive(id, buffer, offset, length, localKey);
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        return domain.allocate(size, access);
    }

    @Override
    public boolean send(
            long id, MemorySegment source, long offset, int length, int localKey, int flags, int immediate) {
        Operation send = prepare(Operation.Kind.SEND, id, flags, 0, 0);
        if (send == null) {
            return false;
        }
        send.immediate = immediate;
        return post(send, source, offset, length, localKey);
    }

    @Override
    public boolean write(
            long id,
            MemorySegment source,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate) {
        Operation write = prepare(Operation.Kind.WRITE, id, flags, remoteAddress, remoteKey);
        if (write == null) {
            return false;
        }
        write.immediate = immediate;
        return post(write, source, offset, length, localKey);
    }

    @Override
    public boolean read(
            long id,
            MemorySegment target,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags) {
        Operation read = prepare(Operation.Kind.READ, id, flags, remoteAddress, remoteKey);
        return read != null && post(read, target, offset, length, localKey);
    }

    @Override
    public boolean fetchAdd(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long addend,
            int flags) {
        Operation add = prepare(Operation.Kind.FETCH_ADD, id, flags, remoteAddress, remoteKey);
        if (add == null) {
            return false;
        }
        add.operand = addend;
        return post(add, result, offset, Long.BYTES, localKey);
    }

    @Override
    public boolean compareAndSwap(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long expected,
            long replacement,
            int flags) {
        Operation swap = prepare(Operation.Kind.COMPARE_SWAP, id, flags, remoteAddress, remoteKey);
        if (swap == null) {
            return false;
        }
        swap.operand = replacement;
        swap.expected = expected;
        return post(swap, result, offset, Long.BYTES, localKey);
    }

    private @Nullable Operation prepare(Operation.Kind kind, long id, int flags, long remoteAddress, int remoteKey) {
        beforePost();
        if (options == null && !failed()) {
            throw new IllegalStateException("the queue pair is not connected; only receives may be posted yet");
        }
        if (sends.isFull()) {
            return null;
        }
        Operation operation = sends.prepare(id, flags);
        operation.kind = kind;
        operation.remoteAddress = remoteAddress;
        operation.remoteKey = remoteKey;
        return operation;
    }

    private boolean post(Operation operation, MemorySegment buffer, long offset, int length, int localKey) {
        operation.buffer = buffer;
        operation.offset = offset;
        operation.length = length;
        if (length < 0 || length > TcpAdapter.LIMITS.message()) {
            operation.fault = Status.LOCAL_LENGTH;
        } else if (operation.has(Post.INLINE) && !operation.fetches()) {
            try {
                return postInline(operation);
            } finally {
                operation.releaseSource();
            }
        } else if (!domain.allows(buffer, offset, length, localKey, operation.fetches())) {
            operation.fault = Status.LOCAL_PROTECTION;
        }
        sends.commit();
        return true;
    }

    private boolean postInline(Operation operation) {
        if (operation.length > 0) {
            Objects.checkFromIndexSize(operation.offset, operation.length, operation.buffer.byteSize());
        }
        try {
            if (link != null && Turns.sendInline(link.stream(), operation)) {
                return true;
            }
        } catch (Breakage e) {
            breakDown(e);
        } catch (OutOfMemoryError e) {
            breakDown(outOfMemory(e));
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
        if (link != null) {
            link.review();
        }
    }

    private boolean transmit() {
        try {
            return link != null && Turns.transmit(link.stream());
        } catch (Breakage e) {
            breakDown(e);
        } catch (OutOfMemoryError e) {
            breakDown(outOfMemory(e));
        }
        return true;
    }

    private boolean receive() {
        try {
            return link != null && Turns.receive(link.stream());
        } catch (Breakage e) {
            breakDown(e);
        } catch (OutOfMemoryError e) {
            breakDown(outOfMemory(e));
        }
        return true;
    }

    private static Breakage outOfMemory(OutOfMemoryError cause) {
        return new Breakage(Status.DEVICE_FAILED, "no memory for a socket buffer: " + cause.getMessage());
    }

    @Override
    int progress() {
        int work = transmit() ? 1 : 0;
        work += receive() ? 1 : 0;
        work += reportSuccesses();
        boolean arrived = !arrivals.isEmpty();
        for (; !arrivals.isEmpty(); work++) {
            arrivals.reportOldest(handler);
        }
        // A message is often answered at once, so its acknowledgement waits one poll for a reply to travel with.
        if (link != null && (!arrived || link.stream().hasUrgentOutput())) {
            work += transmit() ? 1 : 0;
        }
        if (link != null) {
            link.review();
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

    /** Breaks down without waiting for the peer to close, since it has stopped answering. */
    void abort(Breakage cause) {
        peerSilent = true;
        breakDown(cause);
    }

    @Override
    void disconnect(@Nullable Breakage cause) {
        arrivals.abandon(Status.FLUSHED);
        if (meeting != null) {
            meeting.close();
        }
        if (link != null) {
            link.close(cause == null ? null : cause.termination, !peerSilent, onDisconnected);
            link = null;
        }
    }

    @Override
    public void close() {
        super.close();
        arrivals.discard();
    }
}
