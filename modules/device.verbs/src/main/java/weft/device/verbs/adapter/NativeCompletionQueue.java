package weft.device.verbs.adapter;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.base.collections.IntMap;
import weft.device.DeviceException;
import weft.device.Status;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.WorkCompletions;
import weft.device.verbs.library.WorkRequestId;

/** A native completion queue ({@code ibv_cq}). It admits only as many queue pairs as can never overflow it. */
final class NativeCompletionQueue {
    private static final int BATCH = 32;

    final int serial = WorkRequestId.newOwner();
    final int capacity;
    final MemorySegment handle;

    private final VerbsWorkQueue queue;
    private final AdapterContext context;
    private final WorkCompletions completions = new WorkCompletions(BATCH);
    private final IntMap<VerbsPair> pairs = new IntMap<>();
    private final Set<VerbsSharedQueue> shared = new HashSet<>();
    private int reserved;
    private int reservedByClosed;
    private volatile boolean eventRequested;

    NativeCompletionQueue(VerbsWorkQueue queue, int capacity) throws DeviceException {
        this.queue = queue;
        this.capacity = capacity;
        context = queue.adapter.context;
        handle = VerbsCall.CREATE_CQ.create(
                "create a completion queue of " + capacity + " entries on " + queue.adapter,
                context.handle,
                capacity,
                MemorySegment.ofAddress(serial),
                context.channel,
                0);
        context.add(this);
    }

    boolean hasRoom(int entries, @Nullable VerbsSharedQueue source) {
        return entries + (source == null || shared.contains(source) ? 0 : source.depth) <= capacity - reserved;
    }

    void attach(VerbsPair pair, int entries, @Nullable VerbsSharedQueue source) {
        reserved += entries + (source != null && shared.add(source) ? source.depth : 0);
        pairs.put(pair.number, pair);
    }

    /**
     * Some drivers keep a destroyed queue pair's completions, so its entries stay reserved until a poll empties the
     * queue.
     */
    void detach(VerbsPair pair, int entries) {
        pairs.remove(pair.number);
        reservedByClosed += entries;
    }

    void detach(VerbsSharedQueue source) {
        reservedByClosed += shared.remove(source) ? source.depth : 0;
    }

    int poll() {
        int count = context.path.poll(handle.address(), BATCH, completions.address());
        if (count < BATCH && reservedByClosed != 0) {
            reserved -= reservedByClosed;
            reservedByClosed = 0;
        }
        if (count < 0) {
            breakAll("cannot poll a completion queue of " + queue.adapter);
            return 0;
        }
        for (int i = 0; i < count; i++) {
            completions.moveTo(i);
            VerbsPair pair = pairs.get(completions.pairNumber());
            if (WorkRequestId.isShared(completions.requestId())) {
                completeShared(pair);
            } else if (pair != null) {
                pair.complete(completions);
            }
        }
        return count;
    }

    /** Reports every completion that is queued now, and ends even if more keep arriving. */
    void drain() {
        int left = capacity;
        while (left > 0 && poll() == BATCH) {
            left -= BATCH;
        }
    }

    /** Asks for an event at the next completion. Returns false if an earlier request still stands. */
    boolean requestEvent() {
        if (eventRequested) {
            return false;
        }
        eventRequested = true;
        if (context.path.requestEvent(handle) != 0) {
            breakAll("cannot arm a completion queue of " + queue.adapter);
        }
        return true;
    }

    /** Called on the device's thread, with no lock held. */
    void onEvent() {
        eventRequested = false;
        queue.wakeUp.run();
    }

    void close() {
        pairs.values().forEach(VerbsPair::close);
        context.remove(this);
        Rdma.ibv_destroy_cq(handle);
        context.lifetime.release();
    }

    private void completeShared(@Nullable VerbsPair pair) {
        for (int i = 0; i < queue.sharedQueues.size(); i++) {
            VerbsSharedQueue source = queue.sharedQueues.get(i);
            if (source.serial == WorkRequestId.owner(completions.requestId())) {
                source.complete(completions, pair);
                return;
            }
        }
    }

    private void breakAll(String detail) {
        pairs.values().forEach(pair -> pair.breakWith(Status.DEVICE_FAILED, detail));
    }
}
