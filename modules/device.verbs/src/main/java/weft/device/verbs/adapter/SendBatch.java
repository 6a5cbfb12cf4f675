package weft.device.verbs.adapter;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.verbs.generated.ibv_send_wr;
import weft.device.verbs.generated.ibv_sge;
import weft.device.verbs.library.DataPath;

/**
 * A chain of {@code ibv_send_wr}, linked once and filled in place, which one call hands to the adapter. It holds one queue
 * pair's requests at a time. The request being built counts only when it is {@linkplain #commit committed}.
 */
final class SendBatch {
    private static final long PIECE = ibv_send_wr.sizeof();
    private static final long INLINE = PIECE + ibv_sge.sizeof();
    private static final long CACHE_LINE = 64;
    private static final long STRIDE = Math.ceilDiv(INLINE + VerbsAdapter.LARGEST_INLINE, CACHE_LINE) * CACHE_LINE;
    private static final long UNION = ibv_send_wr.wr$offset();
    private static final ValueLayout.OfInt NETWORK_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    private final MemorySegment memory;
    private final long end;
    private final boolean throughKernel;
    private @Nullable VerbsPair owner;
    private long at;

    SendBatch(VerbsAdapter adapter, int capacity) {
        throughKernel = adapter.context.family.isSoftware();
        end = capacity * STRIDE;
        memory = Arena.ofAuto().allocate(end + ADDRESS.byteSize(), CACHE_LINE); // The last word is for the driver.
        for (long entry = 0; entry < end; entry += STRIDE) {
            memory.set(JAVA_LONG, entry + ibv_send_wr.next$offset(), memory.address() + entry + STRIDE);
            memory.set(JAVA_LONG, entry + ibv_send_wr.sg_list$offset(), memory.address() + entry + PIECE);
        }
    }

    /** Makes room for one more request of this pair. */
    void begin(VerbsPair pair) {
        if (at == end || (at != 0 && !pair.equals(owner))) {
            post();
        }
    }

    void buffer(long address, int length, int key) {
        // Some adapters take a scatter/gather entry of length 0 to mean 2 GiB.
        memory.set(JAVA_INT, at + ibv_send_wr.num_sge$offset(), length == 0 ? 0 : 1);
        memory.set(JAVA_LONG, at + PIECE + ibv_sge.addr$offset(), address);
        memory.set(JAVA_INT, at + PIECE + ibv_sge.length$offset(), length);
        memory.set(JAVA_INT, at + PIECE + ibv_sge.lkey$offset(), key);
    }

    /** Copies inline bytes into the batch, because the driver reads them only at the post, and never from the heap. */
    void inline(MemorySegment source, long offset, int length) {
        if (length > 0) {
            BufferAccess.fromBuffer(source, offset, memory, at + INLINE, length);
        }
        buffer(memory.address() + at + INLINE, length, 0);
    }

    void remote(long address, int key) {
        memory.set(JAVA_LONG, at + UNION + ibv_send_wr.wr.rdma.remote_addr$offset(), address);
        memory.set(JAVA_INT, at + UNION + ibv_send_wr.wr.rdma.rkey$offset(), key);
    }

    void atomic(long address, int key, long compareOrAdd, long swap) {
        memory.set(JAVA_LONG, at + UNION + ibv_send_wr.wr.atomic.remote_addr$offset(), address);
        memory.set(JAVA_LONG, at + UNION + ibv_send_wr.wr.atomic.compare_add$offset(), compareOrAdd);
        memory.set(JAVA_LONG, at + UNION + ibv_send_wr.wr.atomic.swap$offset(), swap);
        memory.set(JAVA_INT, at + UNION + ibv_send_wr.wr.atomic.rkey$offset(), key);
    }

    void destination(long addressHandle, int number, int queueKey) {
        memory.set(JAVA_LONG, at + UNION + ibv_send_wr.wr.ud.ah$offset(), addressHandle);
        memory.set(JAVA_INT, at + UNION + ibv_send_wr.wr.ud.remote_qpn$offset(), number);
        memory.set(JAVA_INT, at + UNION + ibv_send_wr.wr.ud.remote_qkey$offset(), queueKey);
    }

    void commit(VerbsPair pair, long requestId, int opcode, int flags, int immediate) {
        memory.set(JAVA_LONG, at + ibv_send_wr.wr_id$offset(), requestId);
        memory.set(JAVA_INT, at + ibv_send_wr.opcode$offset(), opcode);
        memory.set(JAVA_INT, at + ibv_send_wr.send_flags$offset(), flags);
        memory.set(NETWORK_INT, at + ibv_send_wr.imm_data$offset(), immediate);
        owner = pair;
        at += STRIDE;
    }

    void flush(VerbsPair pair) {
        if (pair.equals(owner)) {
            post();
        }
    }

    void discard(VerbsPair pair) {
        if (pair.equals(owner)) {
            owner = null;
            at = 0;
        }
    }

    private void post() {
        VerbsPair pair = Objects.requireNonNull(owner);
        long link = at - STRIDE + ibv_send_wr.next$offset();
        memory.set(JAVA_LONG, link, 0);
        int errno = throughKernel
                ? DataPath.postThroughKernel(
                        pair.path.postSend(), pair.handle, memory.address(), memory.address() + end)
                : DataPath.post(pair.path.postSend(), pair.handle, memory.address(), memory.address() + end);
        memory.set(JAVA_LONG, link, memory.address() + at);
        discard(pair);
        pair.checkPosted(errno);
    }
}
