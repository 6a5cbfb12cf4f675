package weft.device.verbs.adapter;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.base.collections.IntMap;
import weft.device.DeviceException;
import weft.device.Status;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_context;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.WorkCompletions;
import weft.device.verbs.library.WorkRequestId;

/** A native completion queue ({@code ibv_cq}). It admits only as many queue pairs as can never overflow it. */
final class NativeCompletionQueue {
    private static final int BATCH = 32;

    final int serial = WorkRequestId.newOwner();
    final int capacity;
    final MemorySegment handle;

    final NativeLifetime lifetime = new NativeLifetime("the completion queue", this::destroy);

    private final VerbsWorkQueue queue;
    private final CompletionChannel channel;
    private final AdapterContext context;
    private final WorkCompletions completions = new WorkCompletions(BATCH);
    private final IntMap<VerbsPair> pairs = new IntMap<>();
    private final Set<VerbsSharedQueue> shared = new HashSet<>();
    private int reserved;
    private int reservedByClosed;
    private int fetched;
    private boolean failed;
    private volatile boolean eventRequested;

    NativeCompletionQueue(VerbsWorkQueue queue, CompletionChannel channel, int capacity) throws DeviceException {
        this.channel = channel;
        this.queue = queue;
        this.capacity = capacity;
        context = queue.adapter.context;
        handle = VerbsCall.CREATE_CQ.create(
                "create a completion queue of " + capacity + " entries on " + queue.adapter,
                context.handle,
                capacity,
                MemorySegment.ofAddress(serial),
                channel.handle,
                serial % Math.max(ibv_context.num_comp_vectors(context.handle), 1)); // Spreads the interrupts.
        channel.add(this);
    }

    boolean hasRoom(int entries, @Nullable VerbsSharedQueue source) {
        return !failed
                && entries + (source == null || shared.contains(source) ? 0 : source.depth) <= capacity - reserved;
    }

    boolean isUnused() {
        return reserved == 0;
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
        boolean fresh = fetched == 0;
        int count = fresh ? context.path.poll(handle.address(), BATCH, completions.address()) : fetched;
        fetched = 0;
        if (reservedByClosed != 0 && fresh && count < BATCH) {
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

    /** Returns whether a poll would find something. Verbs cannot peek, so the completions are kept for that poll. */
    boolean hasCompletions() {
        if (fetched == 0) {
            fetched = context.path.poll(handle.address(), BATCH, completions.address());
        }
        return fetched != 0;
    }

    /** Reports every completion that is queued now, and ends even if more keep arriving. */
    void drain() {
        if (fetched != 0) {
            poll();
        }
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

    boolean isEventRequested() {
        return eventRequested;
    }

    /** Called without the work queue's lock. */
    void onEvent() {
        eventRequested = false;
    }

    /** Takes no more queue pairs, because the adapter has reported an error of this queue. */
    void onFailed() {
        failed = true;
    }

    void close() {
        pairs.values().forEach(VerbsPair::closeAtOnce);
        lifetime.close();
    }

    private void destroy() {
        channel.remove(this);
        Rdma.ibv_destroy_cq(handle);
        channel.lifetime.release();
    }

    private void completeShared(@Nullable VerbsPair pair) {
        for (int i = 0; i < queue.sharedQueues.size(); i++) {
            VerbsSharedQueue source = queue.sharedQueues.get(i);
            if (source.serial == WorkRequestId.owner(completions.requestId())) {
                source.complete(completions, pair == null || pair.isClosed() ? null : pair);
                return;
            }
        }
    }

    private void breakAll(String detail) {
        pairs.values().forEach(pair -> pair.breakWith(Status.DEVICE_FAILED, detail));
    }
}
