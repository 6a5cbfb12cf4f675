package weft.provider.support.progress;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.DeviceWait;
import weft.device.ProcessBarrier;
import weft.device.WorkQueue;

/** The devices' work queues under one completion queue, one for each adapter in use. Guarded by the queue's lock. */
final class DeviceQueues {
    private final QueueLock lock;
    private final Runnable wakeUp;
    private final List<Adapter> adapters = new ArrayList<>(1);
    private WorkQueue[] queues = {};

    DeviceQueues(QueueLock lock, Runnable wakeUp) {
        this.lock = lock;
        this.wakeUp = wakeUp;
    }

    WorkQueue on(Adapter adapter) throws DeviceException {
        int index = adapters.indexOf(adapter);
        if (index >= 0) {
            return queues[index];
        }
        WorkQueue created = adapter.createWorkQueue(lock, wakeUp);
        ProcessBarrier barrier = created.barrier();
        if (barrier != null) {
            lock.allowOwners(barrier);
        }
        queues = Arrays.copyOf(queues, queues.length + 1);
        queues[adapters.size()] = created;
        adapters.add(adapter);
        return created;
    }

    int poll() {
        WorkQueue[] all = queues;
        if (all.length == 1) {
            return all[0].poll();
        }
        int work = 0;
        for (WorkQueue queue : all) {
            work += queue.poll();
        }
        return work;
    }

    void beforeWait() {
        if (queues.length == 1) {
            queues[0].beforeWait();
        }
    }

    boolean arm() {
        boolean quiet = true;
        for (WorkQueue queue : queues) {
            quiet &= queue.arm();
        }
        return quiet;
    }

    @Nullable
    DeviceWait prepareWait() {
        return queues.length == 1 ? queues[0].prepareWait() : null;
    }

    void close() {
        WorkQueue[] all = queues;
        queues = new WorkQueue[0];
        adapters.clear();
        for (WorkQueue queue : all) {
            queue.close();
        }
    }
}
