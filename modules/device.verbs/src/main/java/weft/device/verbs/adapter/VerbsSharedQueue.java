package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_WC_SUCCESS;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.QueuePairConfig;
import weft.device.SharedReceiveQueue;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_srq_attr;
import weft.device.verbs.generated.ibv_srq_init_attr;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.WorkCompletions;
import weft.device.verbs.library.WorkRequestId;

/** A shared receive queue. Its receives complete in any order, so each has a slot. */
final class VerbsSharedQueue implements SharedReceiveQueue {
    final int serial = WorkRequestId.newOwner();
    final int depth;
    final MemorySegment handle;

    private final VerbsDomain domain;
    private final VerbsWorkQueue queue;
    private final long[] ids;
    private final MemorySegment[] buffers;
    private final long[] offsets;
    private final int[] lengths;
    private final int[] keys;
    private final int[] freeSlots;
    private final Set<VerbsPair> pairs = new HashSet<>();
    private final Set<NativeCompletionQueue> completionQueues = new HashSet<>();
    private int free;

    private boolean closed;

    VerbsSharedQueue(VerbsDomain domain, VerbsWorkQueue queue, int depth) throws DeviceException {
        this.domain = domain;
        this.queue = queue;
        this.depth = depth;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment wanted = ibv_srq_init_attr.allocate(arena);
            ibv_srq_attr.max_wr(ibv_srq_init_attr.attr(wanted), Math.max(depth, 1));
            ibv_srq_attr.max_sge(ibv_srq_init_attr.attr(wanted), 1);
            handle = VerbsCall.CREATE_SRQ.create(
                    "create a shared receive queue on " + domain.adapter, domain.handle, wanted);
        }
        ids = new long[depth];
        buffers = new MemorySegment[depth];
        offsets = new long[depth];
        lengths = new int[depth];
        keys = new int[depth];
        freeSlots = new int[depth];
        Arrays.setAll(freeSlots, slot -> slot);
        free = depth;
        queue.sharedQueues.add(this);
    }

    static @Nullable VerbsSharedQueue of(QueuePairConfig config) {
        if (config.shared() == null) {
            return null;
        } else if (config.shared() instanceof VerbsSharedQueue own && own.queue.equals(config.queue()) && !own.closed) {
            return own;
        }
        throw new IllegalArgumentException("the shared receive queue is closed, or belongs to another work queue");
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        if (closed) {
            throw new IllegalStateException("the shared receive queue has been closed");
        }
        long start = VerbsPair.addressOf(buffer, offset, length);
        if (free == 0) {
            return false;
        }
        int slot = freeSlots[free - 1];
        MemorySegment post = domain.adapter.context.path.postShared();
        if (queue.receiveChain()
                        .post(post, handle.address(), WorkRequestId.ofShared(serial, slot), start, length, localKey)
                != 0) {
            return false;
        }
        free--;
        ids[slot] = id;
        buffers[slot] = buffer;
        offsets[slot] = offset;
        lengths[slot] = length;
        keys[slot] = localKey;
        return true;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            destroyIfUnused();
            pairs.stream().filter(VerbsPair::isClosed).toList().forEach(VerbsPair::closeAtOnce);
        }
    }

    boolean isClosed() {
        return closed;
    }

    void attach(VerbsPair pair, NativeCompletionQueue cq) {
        completionQueues.add(cq);
        pairs.add(pair);
    }

    void detach(VerbsPair pair) {
        pairs.remove(pair);
        destroyIfUnused();
    }

    /** Completes a receive. If the queue pair that took it has been closed, {@code pair} is null and it is posted again. */
    void complete(WorkCompletions completion, @Nullable VerbsPair pair) {
        int slot = WorkRequestId.position(completion.requestId());
        freeSlots[free++] = slot;
        MemorySegment buffer = buffers[slot];
        buffers[slot] = MemorySegment.NULL;
        if (pair == null) {
            if (!closed && buffer.scope().isAlive()) {
                receive(ids[slot], buffer, offsets[slot], lengths[slot], keys[slot]);
            }
        } else if (completion.status() == IBV_WC_SUCCESS()) {
            pair.onReceive(ids[slot], buffer, offsets[slot], completion);
        } else {
            pair.failReceive(ids[slot], VerbsErrors.receiveStatus(completion.status()));
        }
    }

    private void destroyIfUnused() {
        if (closed && pairs.isEmpty()) {
            queue.sharedQueues.remove(this);
            completionQueues.forEach(cq -> cq.detach(this));
            Rdma.ibv_destroy_srq(handle);
            domain.lifetime.release();
        }
    }
}
