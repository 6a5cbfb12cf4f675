package weft.device.verbs.adapter;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.DeviceWait;
import weft.device.Fault;
import weft.device.WorkQueue;
import weft.device.verbs.library.ReceiveChain;

/**
 * A work queue that grows and shrinks. A native completion queue has a fixed and limited size, so the work queue adds more as its
 * queue pairs need them, each as large as all the earlier ones together.
 */
public final class VerbsWorkQueue implements WorkQueue {
    private static final int BATCH = 16;

    final VerbsAdapter adapter;
    public final Lock guard;
    public final Runnable wakeUp;
    final List<VerbsSharedQueue> sharedQueues = new ArrayList<>();

    private final ArrayDeque<VerbsPair> failed = new ArrayDeque<>();
    private NativeCompletionQueue[] completionQueues = {};
    private @Nullable CompletionChannel channel;
    private @Nullable SendBatch sendBatch;
    private @Nullable ReceiveChain receiveChain;
    private boolean everArmed;
    private boolean mayHaveMissed;
    private boolean closed;

    VerbsWorkQueue(VerbsAdapter adapter, Lock guard, Runnable wakeUp) {
        this.adapter = adapter;
        this.guard = guard;
        this.wakeUp = wakeUp;
    }

    @Override
    public int poll() {
        int done = 0;
        for (NativeCompletionQueue cq : completionQueues) {
            done += cq.poll();
        }
        for (int due = failed.size(); due > 0; due--) {
            failed.remove().settle();
            done++;
        }
        if (done == 0) {
            mayHaveMissed = false;
            shrink();
        }
        return done;
    }

    /** Gives back locked memory. The first completion queue stays, for the next connection. */
    private void shrink() {
        for (int last = completionQueues.length - 1; last > 0 && completionQueues[last].isUnused(); last--) {
            completionQueues[last].close();
            completionQueues = Arrays.copyOf(completionQueues, last);
        }
    }

    @Override
    public boolean arm() {
        everArmed = true;
        if (channel != null) {
            channel.setWatched(true);
        }
        for (NativeCompletionQueue cq : completionQueues) {
            // An event comes only for completions that follow the request.
            mayHaveMissed |= cq.requestEvent();
        }
        return !mayHaveMissed && failed.isEmpty();
    }

    @Override
    public @Nullable DeviceWait prepareWait() {
        CompletionChannel events = channel;
        if (events == null || adapter.context.isLost()) { // A removed adapter's channel ends every sleep at once.
            return null;
        }
        everArmed = true;
        // An unread event of an earlier request would end the wait for nothing.
        while (isEventRequested() && events.readEvent()) {}
        mayHaveMissed = false;
        for (NativeCompletionQueue cq : completionQueues) {
            cq.requestEvent();
            mayHaveMissed |= cq.hasCompletions();
        }
        if (mayHaveMissed || !failed.isEmpty() || !events.prepareWait()) {
            return null;
        }
        for (NativeCompletionQueue cq : completionQueues) {
            if (!cq.isEventRequested()) {
                events.wakeUp(); // The device's thread took the event before it could see the sleeper.
            }
        }
        return events;
    }

    private boolean isEventRequested() {
        for (NativeCompletionQueue cq : completionQueues) {
            if (cq.isEventRequested()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        closed = true;
        for (NativeCompletionQueue cq : completionQueues) {
            cq.close();
        }
        completionQueues = new NativeCompletionQueue[0];
        failed.clear();
        if (channel != null) {
            channel.close();
            channel = null;
        }
    }

    /** Returns a completion queue with room for the entries of a queue pair and of its shared receive queue. */
    NativeCompletionQueue completionQueueFor(int entries, @Nullable VerbsSharedQueue shared) throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the work queue has been closed");
        }
        long total = 0;
        for (NativeCompletionQueue cq : completionQueues) {
            if (cq.hasRoom(entries, shared)) {
                return cq;
            }
            total += cq.capacity;
        }
        int needed = entries + (shared == null ? 0 : shared.depth);
        // Drivers add one entry and round up to a power of two, so this size takes no more memory than is needed.
        int capacity =
                Math.clamp(2 * Long.highestOneBit(Math.max(needed, total)) - 1, 1, adapter.largestCompletionQueue);
        CompletionChannel events =
                channel != null ? channel : adapter.context.lifetime.derive(() -> new CompletionChannel(this));
        channel = events;
        NativeCompletionQueue cq = events.lifetime.derive(() -> new NativeCompletionQueue(this, events, capacity));
        completionQueues = Arrays.copyOf(completionQueues, completionQueues.length + 1);
        completionQueues[completionQueues.length - 1] = cq;
        if (everArmed) {
            cq.requestEvent();
        }
        return cq;
    }

    /** Has the next poll report what a failed queue pair has outstanding. */
    void settleLater(VerbsPair pair) {
        failed.add(pair);
    }

    /** The queue pairs share one lock, so they can share the memory in which their requests are built. */
    SendBatch sendBatch() {
        if (sendBatch == null) {
            sendBatch = new SendBatch(adapter, BATCH);
        }
        return sendBatch;
    }

    ReceiveChain receiveChain() {
        if (receiveChain == null) {
            receiveChain = new ReceiveChain(adapter.isSoftIwarp());
        }
        return receiveChain;
    }
}
