package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_QPS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_QPS_SQD;
import static weft.device.verbs.generated.Rdma.IBV_QPT_RC;
import static weft.device.verbs.generated.Rdma.IBV_SEND_FENCE;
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
    /**
     * A Soft-iWARP connector fails if a frame arrives along with the acceptance, and announces no readiness. So an
     * acceptor waits for its first message, or this long.
     */
    private static final long FIRST_FRAME_NANOS = 250_000_000;

    private final int largestMessage;
    private Phase phase = Phase.UNCONNECTED;
    private boolean mayRead;
    // Whether a read or an atomic has been posted that no fence has followed, and the sequence number of the last.
    private boolean unfenced;
    private int lastFetch;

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

    /** Connects for the connection manager. Requests wait for {@link #onEstablished}. */
    public void connect(NativePair.Change found, PathOptions agreed) throws DeviceException {
        requireUnconnected();
        if (isWorking() && !adapter.isIwarp()) { // On iWARP the kernel connects the pair, when it has the socket.
            nativePair.connect(found, agreed);
        }
        adoptConnection(agreed);
    }

    private void adoptConnection(PathOptions agreed) {
        mayRead = agreed.readsIssued() > 0;
        phase = Phase.ACCEPTED;
    }

    /** Lets requests go, once the connection manager reports that the connection is up. */
    public void onEstablished(boolean accepted) {
        if (accepted && adapter.isSoftIwarp()) {
            adapter.adapters.host.schedule(FIRST_FRAME_NANOS, () -> fromOutside(this::onPeerReady));
            return;
        }
        onPeerReady();
        if (!accepted && adapter.isIwarp()) {
            greetPeer();
        }
    }

    private void onPeerReady() {
        boolean held = phase == Phase.HOLDING;
        phase = Phase.CONNECTED;
        if (held) {
            useBatch(queue.sendBatch());
        }
    }

    /** Keeps the native pair until the returned action runs, even if it is closed meanwhile. Needs the lock. */
    public Runnable retain() throws DeviceException {
        return nativePair.lifetime.derive(() -> nativePair.lifetime::release);
    }

    @Override
    void beforeIwarpClose() {
        // Draining closes TCP in order, as librdmacm does, where destroying may reset it.
        nativePair.force(phase == Phase.UNCONNECTED ? IBV_QPS_ERR() : IBV_QPS_SQD());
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
        if (kind == Kind.READ && length == 0 && adapter.isIwarp()) {
            // A busy Soft-iWARP peer of Linux 6.1 answers an empty read with the buffer of its previous request.
            return post(Kind.WRITE, id, buffer, offset, 0, localKey, 0, 1, flags & Post.SIGNALLED, 0, 0, 0);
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
                ? commit(id, opcode, usedFlags, fenceFor(kind), immediate)
                : commitFailing(id, Status.LOCAL_LENGTH);
    }

    /** Without a fence, only another read is sure to take effect after an outstanding read or atomic. */
    private int fenceFor(Kind kind) {
        boolean fenced = false;
        if (unfenced && kind != Kind.READ) {
            unfenced = false;
            fenced = lastFetch - sends.oldestSequence() >= 0;
        }
        if (kind.fetches()) {
            unfenced = true;
            lastFetch = sends.nextSequence();
        }
        return fenced ? IBV_SEND_FENCE() : 0;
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
            useBatch(new SendBatch(adapter, sends.depth + 1));
        }
    }

    private void requireUnconnected() {
        requireOpen();
        if (phase != Phase.UNCONNECTED) {
            throw new IllegalStateException("the queue pair is already connected");
        }
    }
}
