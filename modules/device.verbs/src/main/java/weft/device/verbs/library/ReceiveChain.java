package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import weft.device.verbs.generated.ibv_recv_wr;
import weft.device.verbs.generated.ibv_sge;

/**
 * Pre-built {@code ibv_recv_wr}s: a single request with a buffer, and a chain of requests without buffers. Posting from
 * the middle of the chain posts any number of empty receives in one call.
 */
public final class ReceiveChain {
    private static final int EMPTY = 32;
    private static final long STRIDE = ibv_recv_wr.sizeof();
    private static final long SINGLE = EMPTY * STRIDE;
    private static final long PIECE = SINGLE + STRIDE;
    private static final long NOTHING = PIECE + ibv_sge.sizeof();
    private static final long REFUSED = NOTHING + ibv_sge.sizeof();

    private final MemorySegment memory = Arena.ofAuto().allocate(REFUSED + ADDRESS.byteSize(), Long.BYTES);

    private final int entriesIfEmpty;

    /** Some adapters take a scatter entry of length 0 to mean 2 GiB, but Soft-iWARP refuses a receive without an entry. */
    public ReceiveChain(boolean needsEntry) {
        entriesIfEmpty = needsEntry ? 1 : 0;
        for (long entry = 0; entry < SINGLE; entry += STRIDE) {
            memory.set(JAVA_INT, entry + ibv_recv_wr.num_sge$offset(), entriesIfEmpty);
            memory.set(JAVA_LONG, entry + ibv_recv_wr.sg_list$offset(), memory.address() + NOTHING);
        }
        for (long entry = 0; entry < SINGLE - STRIDE; entry += STRIDE) {
            memory.set(JAVA_LONG, entry + ibv_recv_wr.next$offset(), memory.address() + entry + STRIDE);
        }
        memory.set(JAVA_LONG, SINGLE + ibv_recv_wr.sg_list$offset(), memory.address() + PIECE);
    }

    /** Returns 0 or an error number. */
    public int post(MemorySegment function, long queue, long requestId, long address, int length, int key) {
        memory.set(JAVA_LONG, SINGLE + ibv_recv_wr.wr_id$offset(), requestId);
        memory.set(JAVA_INT, SINGLE + ibv_recv_wr.num_sge$offset(), length == 0 ? entriesIfEmpty : 1);
        memory.set(JAVA_LONG, PIECE + ibv_sge.addr$offset(), address);
        memory.set(JAVA_INT, PIECE + ibv_sge.length$offset(), length);
        memory.set(JAVA_INT, PIECE + ibv_sge.lkey$offset(), key);
        return DataPath.post(function, queue, memory.address() + SINGLE, memory.address() + REFUSED);
    }

    /** Returns 0 or an error number. */
    public int postEmpty(MemorySegment function, long queue, long requestId, int count) {
        int errno = 0;
        for (int left = count; left > 0 && errno == 0; left -= EMPTY) {
            long first = SINGLE - Math.min(left, EMPTY) * STRIDE;
            for (long entry = first; entry < SINGLE; entry += STRIDE) {
                memory.set(JAVA_LONG, entry + ibv_recv_wr.wr_id$offset(), requestId);
            }
            errno = DataPath.post(function, queue, memory.address() + first, memory.address() + REFUSED);
        }
        return errno;
    }
}
