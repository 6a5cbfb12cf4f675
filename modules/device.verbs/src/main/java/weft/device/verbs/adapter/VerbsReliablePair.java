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
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.WorkRequestPair;
import weft.device.verbs.library.VerbsGid;
import weft.device.verbs.library.WorkCompletions;

/** A reliable connected queue pair. */
public final class VerbsReliablePair extends VerbsPair implements WorkRequestPair {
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
        if (phase != Phase.CONNECTED) {
            holdRequests();
        }
        int usedFlags = kind.fetches() ? flags & Post.SIGNALLED : flags;
        SendBatch request = begin(buffer, offset, length, localKey, usedFlags);
        if (request == null) {
            return false;
        }
        if (kind.isAtomic()) {
            request.atomic(remoteAddress, remoteKey, operand, replacement);
        } else if (kind != Kind.SEND) {
            request.remote(remoteAddress, remoteKey);
        }
        if ((kind.fetches() && !mayRead) || (kind.isAtomic() && remoteAddress % Long.BYTES != 0)) {
            return commitFailing(id, Status.REMOTE_INVALID);
        }
        int opcode = switch (kind) {
            case SEND -> (flags & Post.IMMEDIATE) != 0 ? IBV_WR_SEND_WITH_IMM() : IBV_WR_SEND();
            case WRITE -> (flags & Post.IMMEDIATE) != 0 ? IBV_WR_RDMA_WRITE_WITH_IMM() : IBV_WR_RDMA_WRITE();
            case READ -> IBV_WR_RDMA_READ();
            case FETCH_ADD -> IBV_WR_ATOMIC_FETCH_AND_ADD();
            case COMPARE_AND_SWAP -> IBV_WR_ATOMIC_CMP_AND_SWP();
        };
        return length <= largestMessage
                ? commit(id, opcode, usedFlags, immediate)
                : commitFailing(id, Status.LOCAL_LENGTH);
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

    private void holdRequests() {
        if (phase == Phase.UNCONNECTED) {
            throw new IllegalStateException("the queue pair is not connected");
        } else if (phase == Phase.ACCEPTED) {
            phase = Phase.HOLDING;
            useBatch(new SendBatch(sends.depth + 1));
        }
    }

    private void requireUnconnected() {
        requireOpen();
        if (phase != Phase.UNCONNECTED) {
            throw new IllegalStateException("the queue pair is already connected");
        }
    }
}
