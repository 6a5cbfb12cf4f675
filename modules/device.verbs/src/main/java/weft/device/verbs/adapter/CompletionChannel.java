package weft.device.verbs.adapter;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import weft.base.collections.IntMap;
import weft.device.DeviceException;
import weft.device.DeviceWait;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_comp_channel;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsCall;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.EventFd;
import weft.linux.Linux;
import weft.linux.SystemCallException;

/**
 * One work queue's {@code ibv_comp_channel}. Either the device's thread watches it, or one of the program's threads sleeps
 * on it, and is then woken by the kernel directly.
 *
 * <p>An event is acknowledged before the work queue's lock is taken, because destroying a completion queue waits for its
 * acknowledgements with that lock held.
 */
final class CompletionChannel implements DeviceWait {
    final MemorySegment handle;
    final NativeLifetime lifetime = new NativeLifetime("the work queue", this::destroy);

    private final VerbsWorkQueue queue;
    private final EpollThread thread;
    private final int descriptor;

    // These three are guarded by this object's monitor.
    private final IntMap<NativeCompletionQueue> completionQueues = new IntMap<>();
    private final MemorySegment eventQueue = Arena.ofAuto().allocate(ADDRESS);
    private final MemorySegment eventSerial = Arena.ofAuto().allocate(ADDRESS);

    private int wakeUpFd = -1;
    private boolean watched = true;
    private volatile boolean sleeping;

    CompletionChannel(VerbsWorkQueue queue) throws DeviceException {
        VerbsAdapter adapter = queue.adapter;
        this.queue = queue;
        thread = adapter.adapters.thread();
        handle = VerbsCall.CREATE_COMP_CHANNEL.create(
                "create a completion channel on " + adapter, adapter.context.handle);
        descriptor = ibv_comp_channel.fd(handle);
        try {
            adapter.adapters.watch(descriptor, lifetime, this::onReadable);
        } catch (DeviceException e) {
            Rdma.ibv_destroy_comp_channel(handle);
            throw e;
        }
    }

    synchronized void add(NativeCompletionQueue cq) {
        completionQueues.put(cq.serial, cq);
    }

    synchronized void remove(NativeCompletionQueue cq) {
        completionQueues.remove(cq.serial);
    }

    /** Takes one event, if there is one. Allocates nothing, unless its completion queue is being closed. */
    synchronized boolean readEvent() {
        if (Rdma.ibv_get_cq_event(handle, eventQueue, eventSerial) != 0) {
            return false;
        }
        NativeCompletionQueue cq = completionQueues.get((int) eventSerial.get(JAVA_LONG, 0));
        Rdma.ibv_ack_cq_events(cq == null ? eventQueue.get(ADDRESS, 0) : cq.handle, 1);
        if (cq != null) {
            cq.onEvent();
        }
        return true;
    }

    /** Says whether the device's thread is to read the events. Needs the work queue's lock. */
    void setWatched(boolean wanted) {
        if (watched != wanted) {
            watched = wanted;
            try {
                thread.change(descriptor, wanted ? Epoll.READABLE : 0);
            } catch (SystemCallException _) {
                // The channel has hung up with its adapter, whose loss breaks every queue pair.
            }
        }
    }

    /** Takes the channel from the device's thread for one {@link #await}. Needs the work queue's lock. */
    boolean prepareWait() {
        try {
            wakeUpFd = wakeUpFd < 0 ? EventFd.create() : wakeUpFd;
        } catch (SystemCallException _) {
            return false; // The device's thread can wake the caller without another descriptor.
        }
        if (sleeping || !lifetime.tryRetain()) {
            return false;
        }
        setWatched(false);
        sleeping = true;
        return true;
    }

    @Override
    public void await(long nanos) {
        try {
            if (EventFd.awaitEither(wakeUpFd, descriptor, nanos)) {
                readEvent();
            }
        } finally {
            sleeping = false;
            lifetime.release();
        }
    }

    @Override
    public void wakeUp() {
        if (sleeping && lifetime.tryRetain()) {
            EventFd.signal(wakeUpFd);
            lifetime.release();
        }
    }

    void close() {
        wakeUp();
        lifetime.close();
    }

    private void onReadable() {
        if (readEvent()) {
            wakeUp(); // A thread that has just begun to sleep counts on the event that this thread took.
            queue.wakeUp.run();
        }
    }

    private void destroy() {
        thread.forget(descriptor);
        Linux.close(wakeUpFd);
        Rdma.ibv_destroy_comp_channel(handle);
        queue.adapter.context.lifetime.release();
    }
}
