package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_ATOMIC_NONE;
import static weft.device.verbs.generated.Rdma.IBV_GID_TYPE_ROCE_V1;
import static weft.device.verbs.generated.Rdma.IBV_GID_TYPE_ROCE_V2;

import java.lang.foreign.MemorySegment;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Feature;
import weft.device.Limits;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.WorkQueue;
import weft.device.verbs.generated.ibv_ah_attr;
import weft.device.verbs.generated.ibv_device_attr;
import weft.device.verbs.generated.ibv_global_route;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.VerbsGid;

/** One port of an adapter, with the GID that it sends from and the partition that it is in. */
public final class VerbsAdapter implements Adapter {
    /** No attribute gives the inline limit. Asking for more than this makes every entry of a send queue large. */
    static final int LARGEST_INLINE = 256;

    /** This many inline bytes fit in the smallest entry of a ConnectX's send queue. */
    private static final int FREE_INLINE = 60;

    private static final int REQUEST_DATA = 56;
    private static final int REJECTION_DATA = 148;
    private static final int MOST_READS = 254; // The connection manager gives 255 a meaning of its own.
    private static final byte HOP_LIMIT = 64;

    final VerbsAdapters adapters;
    final AdapterContext context;
    final int port;
    final VerbsGid gid;
    final int partitionIndex;
    final int largestCompletionQueue;

    private final boolean ethernet;
    private final boolean iwarp;
    private final boolean needsRoutingHeader;
    private final Limits limits;

    VerbsAdapter(VerbsAdapters adapters, AdapterContext context, int port, VerbsGid gid, int partitionIndex)
            throws DeviceException {
        this.partitionIndex = partitionIndex;
        this.adapters = adapters;
        this.context = context;
        this.port = port;
        this.gid = gid;
        AdapterContext.Port state = context.port(port);
        MemorySegment attributes = context.attributes;
        ethernet = state.ethernet();
        iwarp = context.isIwarp();
        needsRoutingHeader = state.needsRoutingHeader();
        largestCompletionQueue = ibv_device_attr.max_cqe(attributes);
        int reads =
                Math.min(ibv_device_attr.max_qp_rd_atom(attributes), ibv_device_attr.max_qp_init_rd_atom(attributes));
        limits = new Limits(
                Math.min(context.family.queueDepth(ibv_device_attr.max_qp_wr(attributes)), largestCompletionQueue / 2)
                        - ownSends(),
                context.family == AdapterFamily.MANA ? 0 : adapters.memoryScarce ? FREE_INLINE : LARGEST_INLINE,
                state.largestMessage(),
                state.mtu(),
                Math.min(reads, MOST_READS),
                REQUEST_DATA,
                REJECTION_DATA,
                ibv_device_attr.atomic_cap(attributes) != IBV_ATOMIC_NONE(),
                !iwarp,
                false);
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public boolean offers(Feature feature) {
        return !iwarp
                && switch (feature) {
                    case DATAGRAMS -> context.family != AdapterFamily.MANA;
                    case SHARED_RECEIVES -> ibv_device_attr.max_srq(context.attributes) > 0;
                    case EXCHANGED_ADDRESSES, NOT_READY_RETRIES, ACKNOWLEDGED_SENDS -> true;
                };
    }

    @Override
    public boolean isMemoryScarce() {
        return adapters.memoryScarce;
    }

    @Override
    public ProtectionDomain createDomain() throws DeviceException {
        return context.lifetime.derive(() -> new VerbsDomain(this));
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) {
        return new VerbsWorkQueue(this, guard, wakeUp);
    }

    @Override
    public String toString() {
        return "port " + port + " of " + context.name;
    }

    public boolean isIwarp() {
        return iwarp;
    }

    public boolean isSoftIwarp() {
        return context.family == AdapterFamily.SOFT_IWARP;
    }

    /** Returns how many entries of each send queue the device keeps for {@link VerbsPair#greetPeer}. */
    int ownSends() {
        return iwarp ? 1 : 0;
    }

    void require(Feature feature, String attempt) throws DeviceException {
        if (!offers(feature)) {
            throw VerbsErrors.cannot(
                    Fault.UNAVAILABLE,
                    attempt,
                    context.name + (iwarp ? " is an iWARP adapter, which" : "")
                            + " does not support that; use the tcp device");
        }
    }

    public boolean isDown() {
        return context.isLost() || context.isDown(port);
    }

    /** Queries the LID on every call, because a subnet manager may assign it late or change it. */
    int lid() throws DeviceException {
        return ethernet ? 0 : context.port(port).lid();
    }

    /**
     * Fills in an {@code ibv_ah_attr}.
     *
     * @param routed whether to send a routing header even inside an InfiniBand subnet
     */
    void describePath(MemorySegment path, QueuePairAddress peer, boolean routed) throws DeviceException {
        ibv_ah_attr.port_num(path, (byte) port);
        ibv_ah_attr.dlid(path, (short) peer.lid());
        ibv_ah_attr.sl(path, (byte) adapters.settings.serviceLevel(ethernet));
        boolean hasGid = (peer.gidHigh() | peer.gidLow()) != 0;
        if (ethernet || needsRoutingHeader || (hasGid && (routed || peer.gidHigh() != gid.high()))) {
            MemorySegment header = ibv_ah_attr.grh(path);
            ibv_ah_attr.is_global(path, (byte) 1);
            new VerbsGid(peer.gidHigh(), peer.gidLow()).write(ibv_global_route.dgid(header));
            ibv_global_route.sgid_index(header, (byte) (wantsFirstGid(peer) ? 0 : gidIndex()));
            ibv_global_route.hop_limit(header, HOP_LIMIT);
            ibv_global_route.traffic_class(header, (byte) adapters.settings.trafficClass());
        }
    }

    /** The GID at index 0, which some C programs always use. */
    VerbsGid firstGid() {
        try {
            return context.gids().stream()
                    .filter(entry -> entry.port() == port && entry.index() == 0)
                    .map(AdapterContext.GidEntry::gid)
                    .findFirst()
                    .orElse(gid);
        } catch (DeviceException _) {
            return gid; // The adapter has gone, which the next call that needs the adapter reports.
        }
    }

    /** A link-local GID cannot be reached from a routable one. */
    private boolean wantsFirstGid(QueuePairAddress peer) {
        return ethernet && new VerbsGid(peer.gidHigh(), peer.gidLow()).isLinkLocal() && !gid.isLinkLocal();
    }

    private int gidIndex() throws DeviceException {
        int wanted = adapters.settings.roceVersion() == 1 ? IBV_GID_TYPE_ROCE_V1() : IBV_GID_TYPE_ROCE_V2();
        return chooseGid(context.gids(), port, gid, wanted)
                .orElseThrow(() -> new DeviceException(
                        Fault.BAD_ADDRESS, this + " has no GID " + gid + "; check its interface with 'ip address'"))
                .index();
    }

    /** A RoCE port lists each address once for each version that it speaks. */
    static Optional<AdapterContext.GidEntry> chooseGid(
            List<AdapterContext.GidEntry> table, int port, VerbsGid gid, int wantedType) {
        return table.stream()
                .filter(entry -> entry.port() == port && entry.gid().equals(gid))
                .min(Comparator.comparing(entry -> entry.type() != wantedType));
    }
}
