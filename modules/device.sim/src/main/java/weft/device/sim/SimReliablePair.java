package weft.device.sim;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;

/** A reliable connected queue pair. {@link Requester} carries its operations out, and {@link Responder} the peer's. */
final class SimReliablePair extends SimPair implements ReliablePair {
    private final Requester requester = new Requester(this);

    /** Whether the peer's operations take effect only inside a poll, as they may on a software device. */
    private final boolean needsPolling;

    private PathOptions options = new PathOptions(0, 0, 0, 0, 0);
    private @Nullable QueuePairAddress peerAddress;
    private boolean peerWaits;
    private boolean serving;

    SimReliablePair(SimDomain domain, QueuePairConfig config) {
        super(domain, config);
        needsPolling = !machine.personality().hardware() && world.random.nextBoolean();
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
    public boolean send(
            long id, MemorySegment source, long offset, int length, int localKey, int flags, int immediate) {
        Work work = new Work(Work.Kind.SEND, new Buffer(id, source, offset, length, localKey), flags);
        work.immediate = immediate;
        return submit(work);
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
        Work work = new Work(Work.Kind.WRITE, new Buffer(id, source, offset, length, localKey), flags);
        work.immediate = immediate;
        return submit(work.at(remoteAddress, remoteKey));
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
        Work work = new Work(Work.Kind.READ, new Buffer(id, target, offset, length, localKey), flags);
        return submit(work.at(remoteAddress, remoteKey));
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
        Work work = new Work(Work.Kind.FETCH_ADD, new Buffer(id, result, offset, Long.BYTES, localKey), flags);
        work.operand = addend;
        return submit(work.at(remoteAddress, remoteKey));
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
        Work work = new Work(Work.Kind.COMPARE_AND_SWAP, new Buffer(id, result, offset, Long.BYTES, localKey), flags);
        work.operand = expected;
        work.replacement = replacement;
        return submit(work.at(remoteAddress, remoteKey));
    }

    private boolean submit(Work work) {
        if (peerAddress == null) {
            throw new IllegalStateException(this + " is not connected yet");
        }
        Limits limits = domain.device.limits();
        boolean atomic = work.fetches() && work.kind != Work.Kind.READ;
        if ((atomic && !limits.atomics()) || (work.has(Post.IMMEDIATE) && !limits.immediateData())) {
            throw world.breach(this + " cannot post a " + work + ": its adapter's limits say so");
        }
        return post(work);
    }

    @Override
    void start(Work work) {
        requester.add(work);
    }

    /** Returns whether the peer's next operation may take effect now. If not, the next poll will ask for it. */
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
        return (peerWaits && working()) || super.hasWork();
    }

    @Override
    void serve() {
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
        if (peer != null && !peer.machine.personality().hardware()) {
            new Link(machine, peer.machine, () -> {}).send(peer::onPeerStopped);
        }
    }

    /** The news comes behind the answers that are on their way, as on a socket. */
    private void onPeerStopped() {
        world.after(requester.nanosToLastAnswer(), () -> breakDown(Status.PEER_GONE, "the peer's queue pair has gone"));
    }
}
