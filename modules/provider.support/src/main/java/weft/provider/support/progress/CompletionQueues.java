package weft.provider.support.progress;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import weft.base.wait.SpinPolicy;
import weft.device.Host;
import weft.fabric.CompletionQueue;
import weft.fabric.FabricException;
import weft.fabric.WaitMode;
import weft.provider.support.common.MemberRegistry;

/** Creates a fabric's completion queues, and keeps each until it is closed and its members have left. Thread-safe. */
public final class CompletionQueues {
    private static final int LARGEST_CAPACITY = 1 << 24;

    private final Host host;
    private final MemberRegistry members;
    private final BackgroundProgress background;
    private final QueueObserver observer;
    private final long spinNanos;
    private final Set<ProgressQueue> open = new LinkedHashSet<>();

    public CompletionQueues(Host host, MemberRegistry members, QueueObserver observer, long spinNanos) {
        this.host = host;
        this.members = members;
        this.background = new BackgroundProgress(host);
        this.observer = observer;
        this.spinNanos = spinNanos;
    }

    public synchronized ProgressQueue create(int capacity, WaitMode mode) throws FabricException {
        if (capacity < 1 || capacity > LARGEST_CAPACITY) {
            throw new IllegalArgumentException(
                    "a queue holds 1 to " + LARGEST_CAPACITY + " operations, not " + capacity);
        }
        members.requireOpen();
        long ceiling = switch (mode) {
            case ADAPTIVE -> spinNanos;
            case SPIN -> SpinPolicy.FOR_EVER;
            case SLEEP -> 0;
        };
        ProgressQueue queue = new ProgressQueue(host, members, background, observer, capacity, ceiling, this::forget);
        open.add(queue);
        return queue;
    }

    /** Returns a program's queue as its implementation, and refuses one of another fabric. */
    public ProgressQueue own(CompletionQueue queue) {
        if (queue instanceof ProgressQueue progress && progress.belongsTo(members)) {
            return progress;
        }
        throw new IllegalArgumentException("the completion queue belongs to another fabric");
    }

    public synchronized List<ProgressQueue> all() {
        return List.copyOf(open);
    }

    private synchronized void forget(ProgressQueue queue) {
        open.remove(queue);
    }
}
