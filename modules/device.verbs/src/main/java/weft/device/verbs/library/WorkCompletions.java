package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static weft.device.verbs.generated.Rdma.IBV_WC_RECV_RDMA_WITH_IMM;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import weft.device.verbs.generated.ibv_wc;

/** An array of {@code ibv_wc}, and a cursor in it. */
public final class WorkCompletions {
    private static final long SIZE = ibv_wc.sizeof();
    private static final ValueLayout.OfInt NETWORK_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    private final MemorySegment memory;
    private long at;

    public WorkCompletions(int capacity) {
        memory = ibv_wc.allocateArray(capacity, Arena.ofAuto());
    }

    public long address() {
        return memory.address();
    }

    public void moveTo(int index) {
        at = index * SIZE;
    }

    public long requestId() {
        return memory.get(JAVA_LONG, at + ibv_wc.wr_id$offset());
    }

    public int pairNumber() {
        return memory.get(JAVA_INT, at + ibv_wc.qp_num$offset());
    }

    /** Unless the status is success, only the request id and the queue pair number are valid. */
    public int status() {
        return memory.get(JAVA_INT, at + ibv_wc.status$offset());
    }

    public int length() {
        return memory.get(JAVA_INT, at + ibv_wc.byte_len$offset());
    }

    public boolean has(int flag) {
        return (memory.get(JAVA_INT, at + ibv_wc.wc_flags$offset()) & flag) != 0;
    }

    public int immediate() {
        return memory.get(NETWORK_INT, at + ibv_wc.imm_data$offset());
    }

    public boolean isWrite() {
        return memory.get(JAVA_INT, at + ibv_wc.opcode$offset()) == IBV_WC_RECV_RDMA_WITH_IMM();
    }

    public int sourceNumber() {
        return memory.get(JAVA_INT, at + ibv_wc.src_qp$offset());
    }

    public int sourceLid() {
        return Short.toUnsignedInt(memory.get(JAVA_SHORT, at + ibv_wc.slid$offset()));
    }
}
