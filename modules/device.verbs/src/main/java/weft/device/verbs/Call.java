package weft.device.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weft.device.DeviceException;
import weft.device.verbs.generated.Rdma;

/**
 * The library's set-up functions that report failure through {@code errno}, which the generated handles do not capture.
 * Each is linked at its first use.
 */
enum Call {
    OPEN_DEVICE,
    ALLOC_PD,
    REG_MR,
    CREATE_COMP_CHANNEL,
    CREATE_CQ,
    CREATE_QP,
    CREATE_SRQ,
    CREATE_AH,
    CREATE_EVENT_CHANNEL,
    CREATE_ID,
    SET_OPTION,
    BIND_ADDR,
    LISTEN,
    RESOLVE_ADDR,
    RESOLVE_ROUTE,
    INIT_QP_ATTR,
    CONNECT,
    ESTABLISH,
    ACCEPT;

    private static final Map<Call, MethodHandle> LINKED = new ConcurrentHashMap<>();

    /**
     * Calls a function that returns a new object or null.
     *
     * @param attempt what the caller wants, to follow "cannot"
     */
    MemorySegment create(String attempt, Object... arguments) throws DeviceException {
        return (MemorySegment) invoke(attempt, MemorySegment.NULL, arguments);
    }

    /** Calls a function that returns 0 or -1. */
    void run(String attempt, Object... arguments) throws DeviceException {
        invoke(attempt, -1, arguments);
    }

    private Object invoke(String attempt, Object failure, Object[] arguments) throws DeviceException {
        MethodHandle handle = LINKED.computeIfAbsent(this, Call::link);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            Object result = spread(handle, state, arguments);
            if (result.equals(failure)) {
                int errno = state.get(JAVA_INT, 0);
                throw this == REG_MR ? Failures.ofRegistration(attempt, errno) : Failures.of(attempt, errno);
            }
            return result;
        }
    }

    private static Object spread(MethodHandle handle, MemorySegment state, Object[] arguments) {
        Object[] all = new Object[1 + arguments.length];
        all[0] = state;
        System.arraycopy(arguments, 0, all, 1, arguments.length);
        try {
            return handle.invokeWithArguments(all);
        } catch (Throwable e) {
            throw Failures.unchecked(e);
        }
    }

    private MethodHandle link() {
        return switch (this) {
            case OPEN_DEVICE -> link(Rdma.ibv_open_device$address(), Rdma.ibv_open_device$descriptor());
            case ALLOC_PD -> link(Rdma.ibv_alloc_pd$address(), Rdma.ibv_alloc_pd$descriptor());
            case REG_MR -> link(Rdma.ibv_reg_mr$address(), Rdma.ibv_reg_mr$descriptor());
            case CREATE_COMP_CHANNEL ->
                link(Rdma.ibv_create_comp_channel$address(), Rdma.ibv_create_comp_channel$descriptor());
            case CREATE_CQ -> link(Rdma.ibv_create_cq$address(), Rdma.ibv_create_cq$descriptor());
            case CREATE_QP -> link(Rdma.ibv_create_qp$address(), Rdma.ibv_create_qp$descriptor());
            case CREATE_SRQ -> link(Rdma.ibv_create_srq$address(), Rdma.ibv_create_srq$descriptor());
            case CREATE_AH -> link(Rdma.ibv_create_ah$address(), Rdma.ibv_create_ah$descriptor());
            case CREATE_EVENT_CHANNEL ->
                link(Rdma.rdma_create_event_channel$address(), Rdma.rdma_create_event_channel$descriptor());
            case CREATE_ID -> link(Rdma.rdma_create_id$address(), Rdma.rdma_create_id$descriptor());
            case SET_OPTION -> link(Rdma.rdma_set_option$address(), Rdma.rdma_set_option$descriptor());
            case BIND_ADDR -> link(Rdma.rdma_bind_addr$address(), Rdma.rdma_bind_addr$descriptor());
            case LISTEN -> link(Rdma.rdma_listen$address(), Rdma.rdma_listen$descriptor());
            case RESOLVE_ADDR -> link(Rdma.rdma_resolve_addr$address(), Rdma.rdma_resolve_addr$descriptor());
            case RESOLVE_ROUTE -> link(Rdma.rdma_resolve_route$address(), Rdma.rdma_resolve_route$descriptor());
            case INIT_QP_ATTR -> link(Rdma.rdma_init_qp_attr$address(), Rdma.rdma_init_qp_attr$descriptor());
            case CONNECT -> link(Rdma.rdma_connect$address(), Rdma.rdma_connect$descriptor());
            case ESTABLISH -> link(Rdma.rdma_establish$address(), Rdma.rdma_establish$descriptor());
            case ACCEPT -> link(Rdma.rdma_accept$address(), Rdma.rdma_accept$descriptor());
        };
    }

    private static MethodHandle link(MemorySegment address, FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(address, descriptor, Linker.Option.captureCallState("errno"));
    }
}
