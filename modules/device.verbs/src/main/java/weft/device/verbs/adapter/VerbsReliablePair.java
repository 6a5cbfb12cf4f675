package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_QPT_RC;
import static weft.device.verbs.generated.Rdma.IBV_WC_WITH_IMM;
import static weft.device.verbs.generated.Rdma.IBV_WR_ATOMIC_CMP_AND_SWP;
import static weft.device.verbs.generated.Rdma.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static weft.device.verbs.generated.Rdma.IBV_WR_RDMA_READ;
import static weft.device.verbs.generated.Rdma.IBV_WR_RDMA_WRITE;
import static weft.device.verbs.generated.Rdma.IBV_WR_RDMA_WRITE_WITH_IMM;
import static weft.device.verbs.generated.Rdma.IBV_WR_SEND;
import static weft.device.verbs.generated.Rdma.IBV_WR_SEND_WITH_IMM;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.verbs.library.VerbsGid;
import weft.device.verbs.library.WorkCompletions;

/** A reliable connected queue pair. */
public final class VerbsReliablePair extends VerbsPair implements ReliablePair {
    private final int largestMessage;
    private Phase phase = Phase.UNCONNECTED;
    private boolean mayRead;

    private enum Phase {
        UNCONNECTED,
        /** The peer drops packets until it has seen our acceptance, and each drop costs a whole time-out. */
        ACCEPTED,
        /** As {@link #ACCEPTED}, with requests held back in a batch of their own. */
        HOLDING,
        CONNECTED
    }

    public VerbsReliablePair(VerbsDomain domain, QueuePairConfig config) throws DeviceException {
        super(domain, config, IBV_QPT_RC());
        largestMessage = adapter.limits().message();
        try {
            nativePair.prepareReliable();
        } catch (DeviceException e) {
            close();
            throw e;
        }
    }

    @Override
    public QueuePairAddress firstAddress() {
        VerbsGid first = adapter.firstGid();
        return new QueuePairAddress(
                first.high(), first.low(), address().lid(), address().number());
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        requireUnconnected();
        if (isWorking()) {
            nativePair.connect(peer, options);
        }
        adoptConnection(options);
        onPeerReady();
    }

    /** Connects for the connection manager. Requests wait for {@link #onPeerReady}. */
    public void connect(NativePair.Change found, PathOptions agreed) throws DeviceException {
        requireUnconnected();
        if (isWorking()) {
            nativePair.connect(found, agreed);
        }
        adoptConnection(agreed);
    }

    /** Records that the native queue pair is connected. */
    public void adoptConnection(PathOptions agreed) {
        mayRead = agreed.readsIssued() > 0;
        phase = Phase.ACCEPTED;
    }

    public void onPeerReady() {
        if (phase == Phase.HOLDING) {
            useBatch(queue.sendBatch());
        }
        phase = Phase.CONNECTED;
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException {
        return domain.allocate(size, access);
    }

    @Override
    public boolean send(
            long id, MemorySegment source, long offset, int length, int localKey, int flags, int immediate) {
        if (start(source, offset, length, localKey, flags) == null) {
            return false;
        }
        return finish(
                id, (flags & Post.IMMEDIATE) != 0 ? IBV_WR_SEND_WITH_IMM() : IBV_WR_SEND(), length, flags, immediate);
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
        SendBatch request = start(source, offset, length, localKey, flags);
        if (request == null) {
            return false;
        }
        request.remote(remoteAddress, remoteKey);
        int opcode = (flags & Post.IMMEDIATE) != 0 ? IBV_WR_RDMA_WRITE_WITH_IMM() : IBV_WR_RDMA_WRITE();
        return finish(id, opcode, length, flags, immediate);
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
        SendBatch request = start(target, offset, length, localKey, 0);
        if (request == null) {
            return false;
        }
        request.remote(remoteAddress, remoteKey);
        return mayRead
                ? finish(id, IBV_WR_RDMA_READ(), length, flags & Post.SIGNALLED, 0)
                : commitFailing(id, Status.REMOTE_INVALID);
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
        SendBatch request = start(result, offset, Long.BYTES, localKey, 0);
        if (request == null) {
            return false;
        }
        request.atomic(remoteAddress, remoteKey, addend, 0);
        return finishAtomic(id, IBV_WR_ATOMIC_FETCH_AND_ADD(), remoteAddress, flags);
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
        SendBatch request = start(result, offset, Long.BYTES, localKey, 0);
        if (request == null) {
            return false;
        }
        request.atomic(remoteAddress, remoteKey, expected, replacement);
        return finishAtomic(id, IBV_WR_ATOMIC_CMP_AND_SWP(), remoteAddress, flags);
    }

    @Override
    public void flush() {
        if (phase != Phase.HOLDING) {
            super.flush();
        }
    }

    @Override
    void onReceive(long id, MemorySegment buffer, long offset, WorkCompletions completion) {
        if (phase != Phase.CONNECTED && phase != Phase.UNCONNECTED) {
            onPeerReady();
        }
        if (completion.has(IBV_WC_WITH_IMM())) {
            handler.onImmediate(id, completion.length(), completion.immediate(), completion.isWrite());
        } else {
            handler.onReceived(id, completion.length());
        }
    }

    private @Nullable SendBatch start(MemorySegment buffer, long offset, int length, int localKey, int flags) {
        if (phase != Phase.CONNECTED) {
            holdRequests();
        }
        return begin(buffer, offset, length, localKey, flags);
    }

    private void holdRequests() {
        if (phase == Phase.UNCONNECTED) {
            throw new IllegalStateException("the queue pair is not connected");
        } else if (phase == Phase.ACCEPTED) {
            phase = Phase.HOLDING;
            useBatch(new SendBatch(sends.depth + 1));
        }
    }

    private boolean finish(long id, int opcode, int length, int flags, int immediate) {
        return length <= largestMessage ? commit(id, opcode, flags, immediate) : commitFailing(id, Status.LOCAL_LENGTH);
    }

    private boolean finishAtomic(long id, int opcode, long remoteAddress, int flags) {
        boolean valid = mayRead && remoteAddress % Long.BYTES == 0;
        return valid ? commit(id, opcode, flags & Post.SIGNALLED, 0) : commitFailing(id, Status.REMOTE_INVALID);
    }

    private void requireUnconnected() {
        requireOpen();
        if (phase != Phase.UNCONNECTED) {
            throw new IllegalStateException("the queue pair is already connected");
        }
    }
}
