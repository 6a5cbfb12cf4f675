package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.verbs.generated.Rdma;
import weft.linux.CLibrary;
import weft.linux.Errno;

/**
 * The library's set-up functions that report failure through {@code errno}, which the generated handles do not capture.
 * Each function is linked at its first use.
 */
public enum VerbsCall {
    OPEN_DEVICE(Rdma::ibv_open_device$address, Rdma::ibv_open_device$descriptor),
    ALLOC_PD(Rdma::ibv_alloc_pd$address, Rdma::ibv_alloc_pd$descriptor),
    REG_MR(Rdma::ibv_reg_mr$address, Rdma::ibv_reg_mr$descriptor),
    CREATE_COMP_CHANNEL(Rdma::ibv_create_comp_channel$address, Rdma::ibv_create_comp_channel$descriptor),
    CREATE_CQ(Rdma::ibv_create_cq$address, Rdma::ibv_create_cq$descriptor),
    CREATE_QP(Rdma::ibv_create_qp$address, Rdma::ibv_create_qp$descriptor),
    CREATE_SRQ(Rdma::ibv_create_srq$address, Rdma::ibv_create_srq$descriptor),
    CREATE_AH(Rdma::ibv_create_ah$address, Rdma::ibv_create_ah$descriptor),
    CREATE_EVENT_CHANNEL(Rdma::rdma_create_event_channel$address, Rdma::rdma_create_event_channel$descriptor),
    CREATE_ID(Rdma::rdma_create_id$address, Rdma::rdma_create_id$descriptor),
    SET_OPTION(Rdma::rdma_set_option$address, Rdma::rdma_set_option$descriptor),
    BIND_ADDR(Rdma::rdma_bind_addr$address, Rdma::rdma_bind_addr$descriptor),
    LISTEN(Rdma::rdma_listen$address, Rdma::rdma_listen$descriptor),
    RESOLVE_ADDR(Rdma::rdma_resolve_addr$address, Rdma::rdma_resolve_addr$descriptor),
    RESOLVE_ROUTE(Rdma::rdma_resolve_route$address, Rdma::rdma_resolve_route$descriptor),
    INIT_QP_ATTR(Rdma::rdma_init_qp_attr$address, Rdma::rdma_init_qp_attr$descriptor),
    CONNECT(Rdma::rdma_connect$address, Rdma::rdma_connect$descriptor),
    ESTABLISH(Rdma::rdma_establish$address, Rdma::rdma_establish$descriptor),
    ACCEPT(Rdma::rdma_accept$address, Rdma::rdma_accept$descriptor);

    private static final Map<VerbsCall, MethodHandle> LINKED = new ConcurrentHashMap<>();

    @SuppressWarnings("ImmutableEnumChecker") // The supplier has no state that changes.
    private final Supplier<MethodHandle> linker;

    VerbsCall(Supplier<MemorySegment> address, Supplier<FunctionDescriptor> descriptor) {
        linker = () -> Linker.nativeLinker()
                .downcallHandle(address.get(), descriptor.get(), Linker.Option.captureCallState("errno"));
    }

    /**
     * Calls a function that returns a new object or null.
     *
     * @param attempt what the caller is trying to do, worded to follow "cannot" in an error message
     */
    public MemorySegment create(String attempt, Object... arguments) throws DeviceException {
        return (MemorySegment) invoke(attempt, MemorySegment.NULL, arguments);
    }

    /** Calls a function that returns 0 or -1. */
    public void run(String attempt, Object... arguments) throws DeviceException {
        invoke(attempt, -1, arguments);
    }

    private Object invoke(String attempt, Object failure, Object[] arguments) throws DeviceException {
        MethodHandle handle = LINKED.computeIfAbsent(this, _ -> linker.get());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            Object result = spread(handle, state, arguments);
            if (result.equals(failure)) {
                int errno = state.get(JAVA_INT, 0);
                if (this == REG_MR && errno == Errno.EFAULT) {
                    throw new DeviceException(
                            Fault.UNAVAILABLE,
                            "cannot " + attempt
                                    + ": this kernel does not pin such a mapping, so peers reach only memory from Fabric.allocate or an arena here");
                }
                throw locksMemory() ? VerbsErrors.ofLocking(attempt, errno) : VerbsErrors.of(attempt, errno);
            }
            return result;
        }
    }

    /** Most drivers keep their queues in the process's memory, which is then locked like a region. */
    private boolean locksMemory() {
        return this == REG_MR || this == CREATE_CQ || this == CREATE_QP || this == CREATE_SRQ;
    }

    private static Object spread(MethodHandle handle, MemorySegment state, Object[] arguments) {
        Object[] all = new Object[1 + arguments.length];
        all[0] = state;
        System.arraycopy(arguments, 0, all, 1, arguments.length);
        try {
            return handle.invokeWithArguments(all);
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }
}
