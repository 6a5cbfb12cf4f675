package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_ATOMIC;
import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_READ;
import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_WRITE;
import static weft.device.verbs.generated.Rdma.IBV_QPS_INIT;
import static weft.device.verbs.generated.Rdma.IBV_QPS_RTR;
import static weft.device.verbs.generated.Rdma.IBV_QPS_RTS;
import static weft.device.verbs.generated.Rdma.IBV_QP_ACCESS_FLAGS;
import static weft.device.verbs.generated.Rdma.IBV_QP_AV;
import static weft.device.verbs.generated.Rdma.IBV_QP_DEST_QPN;
import static weft.device.verbs.generated.Rdma.IBV_QP_MAX_DEST_RD_ATOMIC;
import static weft.device.verbs.generated.Rdma.IBV_QP_MAX_QP_RD_ATOMIC;
import static weft.device.verbs.generated.Rdma.IBV_QP_MIN_RNR_TIMER;
import static weft.device.verbs.generated.Rdma.IBV_QP_PATH_MTU;
import static weft.device.verbs.generated.Rdma.IBV_QP_PKEY_INDEX;
import static weft.device.verbs.generated.Rdma.IBV_QP_PORT;
import static weft.device.verbs.generated.Rdma.IBV_QP_QKEY;
import static weft.device.verbs.generated.Rdma.IBV_QP_RETRY_CNT;
import static weft.device.verbs.generated.Rdma.IBV_QP_RNR_RETRY;
import static weft.device.verbs.generated.Rdma.IBV_QP_RQ_PSN;
import static weft.device.verbs.generated.Rdma.IBV_QP_SQ_PSN;
import static weft.device.verbs.generated.Rdma.IBV_QP_STATE;
import static weft.device.verbs.generated.Rdma.IBV_QP_TIMEOUT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Limits;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_qp_attr;
import weft.device.verbs.generated.ibv_qp_cap;
import weft.device.verbs.generated.ibv_qp_init_attr;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;

/** Creates an {@code ibv_qp}, moves it between states and destroys it. */
public final class NativePair {
    private static final int FIRST_SEQUENCE_NUMBER = 1;
    private static final byte NOT_READY_TIMER = 12; // 0.64 ms. The connection manager would ask for 655 ms.

    final MemorySegment handle;
    final int inlineLimit;

    final NativeLifetime lifetime = new NativeLifetime("the queue pair", this::destroy);

    private final NativeCompletionQueue cq;
    private final VerbsDomain domain;
    private final VerbsAdapter adapter;

    /** Fills in an {@code ibv_qp_attr} whose state is set, and returns the mask of what else it set. */
    public interface Change {
        int describe(MemorySegment attributes) throws DeviceException;
    }

    NativePair(VerbsDomain domain, QueuePairConfig config, int type, NativeCompletionQueue cq, MemorySegment shared)
            throws DeviceException {
        this.domain = domain;
        this.cq = cq;
        adapter = domain.adapter;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment wanted = ibv_qp_init_attr.allocate(arena);
            MemorySegment sizes = ibv_qp_init_attr.cap(wanted);
            ibv_qp_init_attr.qp_type(wanted, type);
            ibv_qp_init_attr.send_cq(wanted, cq.handle);
            ibv_qp_init_attr.recv_cq(wanted, cq.handle);
            ibv_qp_init_attr.srq(wanted, shared);
            ibv_qp_cap.max_send_wr(sizes, Math.max(config.sendDepth() + adapter.ownSends(), 1));
            ibv_qp_cap.max_send_sge(sizes, 1);
            if (config.shared() == null) {
                ibv_qp_cap.max_recv_wr(sizes, Math.max(config.receiveDepth(), 1));
                ibv_qp_cap.max_recv_sge(sizes, 1);
            }
            int largestInline = adapter.limits().inline();
            handle = cq.lifetime.derive(() -> create(wanted, Math.clamp(config.inline(), 0, largestInline)));
            inlineLimit = Math.min(ibv_qp_cap.max_inline_data(sizes), largestInline);
        }
    }

    /** No attribute gives the inline limit, so this asks for less until the adapter agrees. */
    private MemorySegment create(MemorySegment wanted, int inline) throws DeviceException {
        ibv_qp_cap.max_inline_data(ibv_qp_init_attr.cap(wanted), inline);
        try {
            return VerbsCall.CREATE_QP.create("create a queue pair on " + adapter, domain.handle, wanted);
        } catch (DeviceException e) {
            if (inline == 0 || e.fault() == Fault.NO_RESOURCES) {
                throw e;
            }
            return create(wanted, inline > 16 ? inline / 2 : 0);
        }
    }

    /** Lets a reliable pair take receives. Each region's own rights decide what the peer may do. */
    void prepareReliable() throws DeviceException {
        change(IBV_QPS_INIT(), attributes -> {
            int atomic = adapter.limits().atomics() ? IBV_ACCESS_REMOTE_ATOMIC() : 0;
            ibv_qp_attr.qp_access_flags(attributes, IBV_ACCESS_REMOTE_WRITE() | IBV_ACCESS_REMOTE_READ() | atomic);
            return IBV_QP_ACCESS_FLAGS() | describePort(attributes);
        });
    }

    void startDatagrams(int queueKey) throws DeviceException {
        change(IBV_QPS_INIT(), attributes -> {
            ibv_qp_attr.qkey(attributes, queueKey);
            return IBV_QP_QKEY() | describePort(attributes);
        });
        change(IBV_QPS_RTR(), _ -> 0);
        change(IBV_QPS_RTS(), _ -> IBV_QP_SQ_PSN());
    }

    /** Connects to an exchanged address. */
    void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        Limits limits = adapter.limits();
        int mtu = options.mtu() == 0 ? limits.mtu() : Math.clamp(options.mtu(), 256, limits.mtu());
        change(IBV_QPS_RTR(), attributes -> {
            adapter.describePath(ibv_qp_attr.ah_attr(attributes), peer, false);
            ibv_qp_attr.path_mtu(attributes, Integer.numberOfTrailingZeros(Integer.highestOneBit(mtu) / 128));
            ibv_qp_attr.dest_qp_num(attributes, peer.number());
            ibv_qp_attr.rq_psn(attributes, FIRST_SEQUENCE_NUMBER);
            describeReceiving(attributes, Math.min(options.readsServed(), limits.reads()));
            return IBV_QP_AV()
                    | IBV_QP_PATH_MTU()
                    | IBV_QP_DEST_QPN()
                    | IBV_QP_RQ_PSN()
                    | IBV_QP_MAX_DEST_RD_ATOMIC()
                    | IBV_QP_MIN_RNR_TIMER();
        });
        change(IBV_QPS_RTS(), attributes -> {
            ibv_qp_attr.sq_psn(attributes, FIRST_SEQUENCE_NUMBER);
            describeSending(attributes, Math.min(options.readsIssued(), limits.reads()), options);
            return IBV_QP_SQ_PSN()
                    | IBV_QP_TIMEOUT()
                    | IBV_QP_RETRY_CNT()
                    | IBV_QP_RNR_RETRY()
                    | IBV_QP_MAX_QP_RD_ATOMIC();
        });
    }

    /** Connects along the path that the connection manager found, with the numbers of reads that both sides agreed. */
    void connect(Change found, PathOptions agreed) throws DeviceException {
        change(IBV_QPS_INIT(), found);
        change(IBV_QPS_RTR(), attributes -> {
            int mask = found.describe(attributes);
            describeReceiving(attributes, agreed.readsServed());
            return mask;
        });
        change(IBV_QPS_RTS(), attributes -> {
            int mask = found.describe(attributes);
            describeSending(attributes, agreed.readsIssued(), agreed);
            return mask;
        });
    }

    /** Moves to a state that ends the connection. Only a lost adapter refuses, and a lost adapter does no work anyway. */
    void force(int state) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, state);
            Rdma.ibv_modify_qp(handle, attributes, IBV_QP_STATE());
        }
    }

    private void destroy() {
        Rdma.ibv_destroy_qp(handle);
        cq.lifetime.release();
        domain.lifetime.release();
    }

    private int describePort(MemorySegment attributes) {
        ibv_qp_attr.port_num(attributes, (byte) adapter.port);
        ibv_qp_attr.pkey_index(attributes, (short) adapter.partitionIndex);
        return IBV_QP_PORT() | (adapter.isIwarp() ? 0 : IBV_QP_PKEY_INDEX());
    }

    private static void describeReceiving(MemorySegment attributes, int reads) {
        ibv_qp_attr.max_dest_rd_atomic(attributes, (byte) reads);
        ibv_qp_attr.min_rnr_timer(attributes, NOT_READY_TIMER);
    }

    private void describeSending(MemorySegment attributes, int reads, PathOptions options) {
        ibv_qp_attr.max_rd_atomic(attributes, (byte) reads);
        ibv_qp_attr.timeout(attributes, (byte) adapter.adapters.settings.ackExponent());
        ibv_qp_attr.retry_cnt(attributes, (byte) options.retries());
        ibv_qp_attr.rnr_retry(attributes, (byte) options.notReadyRetries());
    }

    private void change(int state, Change change) throws DeviceException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, state);
            int mask = change.describe(attributes);
            VerbsErrors.check(
                    "set up a queue pair on " + adapter, Rdma.ibv_modify_qp(handle, attributes, mask | IBV_QP_STATE()));
        }
    }
}
