package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.FrameRing;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.KeyedMemory;
import weft.device.internal.WorkRequestPair;
import weft.device.sim.world.SimLink;

/**
 * A reliable connected queue pair. It performs the peer's work requests, and its {@link SimRequester} transmits its own.
 */
final class SimReliablePair extends SimPair implements WorkRequestPair {
    private final SimRequester requester = new SimRequester(this);

    /** Whether the peer's operations take effect only inside a poll, as they may on a software device. */
    private final boolean needsPolling;

    private PathOptions options = new PathOptions(0, 0, 0, 0, 0);
    private @Nullable QueuePairAddress peerAddress;
    private @Nullable SimFrameRing frames;
    private boolean framesJoined;
    private boolean framesOpen;
    private boolean peerWaits;
    private boolean serving;

    SimReliablePair(SimDomain domain, QueuePairConfig config) {
        super(domain, config);
        needsPolling = !machine.model.hardware() && world.random.nextBoolean();
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        checkUsable();
        if (peerAddress != null) {
            throw new IllegalStateException(this + " is connected already");
        }
        agree(options);
        join(peer);
    }

    void agree(PathOptions terms) throws DeviceException {
        Limits limits = domain.device.limits();
        if (Math.max(terms.readsServed(), terms.readsIssued()) > limits.reads() || terms.mtu() > limits.mtu()) {
            throw new DeviceException(Fault.FAILED, "cannot connect with " + terms + ": the adapter has " + limits);
        }
        options = terms;
    }

    void join(QueuePairAddress peer) {
        peerAddress = peer;
        SimReliablePair other = peer();
        if (frames != null && other != null && other.frames != null) {
            frames.join(other.frames);
            framesJoined = true;
            other.framesJoined = true;
        }
    }

    @Override
    public boolean offerFrames() {
        frames = machine.model.sharesMemory() ? new SimFrameRing(this) : null;
        return frames != null;
    }

    @Override
    public @Nullable FrameRing openFrames() {
        framesOpen = framesJoined;
        queue.list(this);
        return framesOpen ? frames : null;
    }

    private boolean hasFrameWork() {
        return frames != null && framesOpen && working() && frames.hasWork();
    }

    PathOptions options() {
        return options;
    }

    /** The peer's queue pair, if it exists and is connected to this one. */
    @Nullable
    SimReliablePair peer() {
        return peerAddress != null
                        && machine.network.pair(peerAddress) instanceof SimReliablePair other
                        && other.peerAddress != null
                        && other.peerAddress.number() == address.number()
                ? other
                : null;
    }

    @Override
    public boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        return leaveSharedQueue() && receive(id, buffer, offset, length, localKey);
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
        if (peerAddress == null) {
            throw new IllegalStateException(this + " is not connected yet");
        }
        SimWorkRequest work = new SimWorkRequest(kind, new SimBuffer(id, buffer, offset, length, localKey), flags);
        work.remoteAddress = remoteAddress;
        work.remoteKey = remoteKey;
        work.immediate = immediate;
        work.operand = operand;
        work.replacement = replacement;
        Limits limits = domain.device.limits();
        if ((kind.isAtomic() && !limits.atomics()) || (work.has(Post.IMMEDIATE) && !limits.immediateData())) {
            throw world.breach(this + " cannot post a " + work + ": its adapter's limits say so");
        }
        return post(work);
    }

    @Override
    void start(SimWorkRequest work) {
        requester.add(work);
    }

    /**
     * Returns whether the peer's next request may take effect now. If not, the next poll has the peer transmit it
     * again.
     */
    boolean admit() {
        if (needsPolling && !serving) {
            peerWaits = true;
            announce();
            return false;
        }
        return true;
    }

    @Override
    boolean hasWork() {
        return (peerWaits && working()) || hasFrameWork() || super.hasWork();
    }

    @Override
    void serve() {
        if (frames != null && hasFrameWork() && (!super.hasWork() || world.random.nextBoolean())) {
            frames.serve(handler);
            return;
        }
        if (super.hasWork()) {
            super.serve();
            return;
        }
        peerWaits = false;
        SimReliablePair peer = peer();
        if (peer != null) {
            serving = true;
            peer.requester.transmitWhatIsDue();
            serving = false;
        }
    }

    @Override
    void onStopped() {
        requester.stop();
        SimReliablePair peer = peer();
        if (peer != null && !peer.machine.model.hardware()) {
            new SimLink(machine, peer.machine, () -> {}).send(peer::onPeerStopped);
        }
    }

    /** The failure is reported after the acknowledgements that are on their way, as on a socket. */
    private void onPeerStopped() {
        world.after(requester.nanosToLastAnswer(), () -> breakDown(Status.PEER_GONE, "the peer's queue pair has gone"));
    }

    /** Performs a work request of the peer's, and returns null or the failure that the peer will be told. */
    @Nullable
    Status perform(SimWorkRequest work, MemorySegment source) {
        if (work.kind == Kind.SEND) {
            return takeSend(work, source);
        }
        int right = switch (work.kind) {
            case WRITE -> KeyedMemory.WRITE;
            case READ -> KeyedMemory.READ;
            default -> KeyedMemory.ATOMIC;
        };
        int length = work.buffer.length();
        if (work.kind.isAtomic() && work.remoteAddress % Long.BYTES != 0) {
            return refuse(work, Status.REMOTE_INVALID);
        }
        MemorySegment memory = domain.remote(work.remoteAddress, length, work.remoteKey, right);
        if (memory == null) {
            return refuse(work, Status.REMOTE_ACCESS);
        }
        switch (work.kind) {
            case WRITE -> {
                memory.copyFrom(source);
                if (work.has(Post.IMMEDIATE)) {
                    long id = receives.take().id();
                    received(told -> told.onImmediate(id, length, work.immediate, true));
                }
            }
            case READ -> {
                work.carried = SimWorkRequest.copyOf(memory);
                if (machine.model.hardware()) {
                    world.after(machine.network.latency() / 2, () -> readLate(work));
                }
            }
            default -> update(memory, work);
        }
        return null;
    }

    /** An adapter fetches a read's bytes only as it answers, and may have performed later requests by then. */
    private void readLate(SimWorkRequest work) {
        MemorySegment memory =
                domain.remote(work.remoteAddress, work.buffer.length(), work.remoteKey, KeyedMemory.READ);
        if (memory != null) {
            work.carried = SimWorkRequest.copyOf(memory);
        }
    }

    private static void update(MemorySegment word, SimWorkRequest work) {
        work.carried = SimWorkRequest.copyOf(word);
        long old = word.get(ValueLayout.JAVA_LONG, 0);
        if (work.kind == Kind.FETCH_ADD) {
            word.set(ValueLayout.JAVA_LONG, 0, old + work.operand);
        } else if (old == work.operand) {
            word.set(ValueLayout.JAVA_LONG, 0, work.replacement);
        }
    }

    private @Nullable Status takeSend(SimWorkRequest work, MemorySegment source) {
        SimBuffer receive = receives.take();
        MemorySegment memory = receives.domain.local(receive, true);
        int length = work.buffer.length();
        if (memory == null || length > receive.length()) {
            receiveFailed(receive.id(), memory == null ? Status.LOCAL_PROTECTION : Status.LOCAL_LENGTH);
            enterErrorState();
            return Status.REMOTE_INVALID;
        }
        memory.copyFrom(source);
        if (work.has(Post.IMMEDIATE)) {
            received(told -> told.onImmediate(receive.id(), length, work.immediate, false));
        } else {
            received(told -> told.onReceived(receive.id(), length));
        }
        return null;
    }

    private Status refuse(SimWorkRequest work, Status status) {
        breakDown(status, "the peer's " + work + " was refused: " + status.description());
        return status;
    }
}
