package weft.provider.support.datagram;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DatagramPair;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.fabric.Address;
import weft.fabric.DatagramEndpoint;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;

/** Another datagram endpoint, as an {@link AbstractDatagramEndpoint} knows it. The added methods need the queue's lock. */
public class DatagramPeer implements DatagramEndpoint.Peer {
    /** What an endpoint gives to each of its peers. */
    record Owner(
            ProtocolContext fabric,
            ProgressQueue queue,
            Device device,
            PeerTable peers,
            DatagramPath path,
            Runnable retrySends) {}

    final Owner owner;
    final boolean asked;
    DatagramPair.@Nullable Route route;
    int limit = Integer.MAX_VALUE;

    @Nullable
    FabricException failure;

    boolean resolved;

    /** Whether a datagram has come or gone since the endpoint last looked for silent peers. */
    boolean active = true;

    private final long id;
    private final Address address;
    private byte[] privateData = new byte[0];
    private Host.@Nullable Timer deadline;

    /**
     * Creates a peer that is not yet resolved.
     *
     * @param asked whether the program asked for the peer; otherwise the peer introduced itself
     */
    protected DatagramPeer(AbstractDatagramEndpoint endpoint, InetSocketAddress address, boolean asked) {
        this.owner = endpoint.peerOwner();
        this.asked = asked;
        this.id = owner.fabric().members().nextId();
        this.address = owner.fabric().addresses().address(owner.device(), address);
    }

    /** The protocol's name for the state, for the listing. */
    protected String state() {
        return resolved ? "RESOLVED" : "RESOLVING";
    }

    /** Frees the protocol's sockets and timers. Called once, when the peer has failed or been closed. */
    protected void release() {}

    /** Takes the lock and, unless the peer has ended, runs a step. An exception fails this peer and no other. */
    public final void locked(Session.Step step) {
        owner.queue().enter();
        try {
            if (failure == null) {
                step.run();
            }
        } catch (IOException e) {
            fail(Failures.reason(e), Failures.clause(e));
        } finally {
            owner.queue().exit();
        }
    }

    /** Fails the peer unless it is resolved within this time. */
    public final void limitTo(long nanos) {
        deadline = owner.queue()
                .after(
                        nanos,
                        () -> locked(() -> {
                            if (!resolved) {
                                fail(
                                        Reason.TIMED_OUT,
                                        "no answer within " + nanos / 1_000_000
                                                + " ms; check that the peer is running");
                            }
                        }));
    }

    /** Attributes datagrams with this sender key to this peer. A peer that the program asked for takes precedence. */
    public final void recognise(long high, long low, long rest) {
        owner.peers().index(this, high, low, rest);
    }

    /** Sends later datagrams, of at most {@code mostBytes}, to a queue pair; or, given null, to none. */
    public final void routeTo(@Nullable QueuePairAddress target, int mostBytes) throws DeviceException {
        DatagramPair.Route next = target == null ? null : owner.path().route(target);
        if (route != null) {
            owner.path().retire(route);
        }
        route = next;
        limit = mostBytes;
    }

    /** Reports the peer's private data. */
    public final void onIntroduced(byte[] peerData) {
        privateData = peerData;
    }

    /** Reports that the peer has answered. */
    public final void onResolved() {
        resolved = true;
        settled();
    }

    /** Ends the peer, and the sends that wait for it. */
    public final void fail(Reason reason, String why) {
        if (failure == null && reason != Reason.CLOSED) {
            owner.fabric().counters().increment("peers_failed");
            owner.fabric().monitor().onError(id, reason.name(), "cannot reach " + address + ": " + why);
        }
        end(new FabricException(reason, "cannot reach " + address + ": " + why));
    }

    final void end(FabricException cause) {
        if (failure != null) {
            return;
        }
        failure = cause;
        owner.peers().remove(this);
        if (route != null) {
            owner.path().retire(route);
            route = null;
        }
        release();
        settled();
    }

    private void settled() {
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
        }
        owner.retrySends().run();
    }

    @Override
    public final long id() {
        return id;
    }

    @Override
    public final Address address() {
        return address;
    }

    @Override
    public final void awaitResolved() throws FabricException {
        owner.queue().enter();
        try {
            owner.queue().awaitEvent(_ -> resolved || failure != null, 0, Long.MAX_VALUE);
            if (!resolved) {
                throw Failures.rethrown(Objects.requireNonNull(failure));
            }
        } finally {
            owner.queue().exit();
        }
    }

    @Override
    public final byte[] privateData() {
        owner.queue().enter();
        try {
            return privateData.clone();
        } finally {
            owner.queue().exit();
        }
    }

    @Override
    public final void close() {
        locked(() -> fail(Reason.CLOSED, "that peer has been closed on this side"));
    }
}
