package weft.device.tcp;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.WorkQueue;

/**
 * A completion queue whose poller does the I/O. A few sockets are simply read; a crowd gets a selector of its own.
 *
 * <p>The event loop watches a socket from one {@link #arm} until it is next ready. So arming costs nothing for the sockets
 * that stayed quiet, and a queue that is polled causes the event loop no work.
 */
final class TcpWorkQueue implements WorkQueue {
    private static final int FEW = 2;
    private static final int PAIRS_PER_POLL = 256;

    private final TcpDevice device;
    private final Lock guard;
    private final Runnable wakeUp;
    private final List<Membership> members = new ArrayList<>(1);
    private final ArrayDeque<Membership> due = new ArrayDeque<>(2);
    private final AtomicBoolean armed = new AtomicBoolean();

    /** Guarded by its own monitor, because the event loop adds to it without the queue's lock. */
    private final ArrayDeque<Membership> unwatched = new ArrayDeque<>(2);

    private @Nullable QueueSelector selector;

    TcpWorkQueue(TcpDevice device, Lock guard, Runnable wakeUp) {
        this.device = device;
        this.guard = guard;
        this.wakeUp = wakeUp;
    }

    /** Runs a task of a device thread under the queue's lock. */
    void locked(Runnable task) {
        guard.lock();
        try {
            task.run();
        } finally {
            guard.unlock();
        }
    }

    @Override
    public int poll() {
        if (selector != null && members.size() > FEW) {
            selector.markReady();
        } else {
            for (int i = 0; i < members.size(); i++) {
                markDue(members.get(i));
            }
        }
        int work = 0;
        for (int left = Math.min(due.size(), PAIRS_PER_POLL); left > 0; left--) {
            Membership member = due.removeFirst();
            member.due = false;
            work += member.pair.progress();
        }
        return work == 0 && selector != null && !due.isEmpty() ? 1 : work;
    }

    @Override
    public boolean arm() {
        if (!due.isEmpty()) {
            return false;
        }
        armed.set(true);
        synchronized (unwatched) {
            for (Membership member = unwatched.poll(); member != null; member = unwatched.poll()) {
                member.unwatched = false;
                member.watch();
            }
        }
        return true;
    }

    @Override
    public @Nullable DeviceWait prepareWait() {
        if (!due.isEmpty() || (selector == null && !openSelector(true))) {
            return null;
        }
        armed.set(false);
        return Objects.requireNonNull(selector).prepare();
    }

    private boolean openSelector(boolean onlyForNaps) {
        QueueSelector opened = QueueSelector.open(device.napSelectors(), onlyForNaps);
        if (opened != null) {
            members.forEach(opened::add);
            selector = opened;
        }
        return opened != null;
    }

    @Override
    public void close() {
        armed.set(false);
        if (selector != null) {
            selector.close();
            selector = null;
        }
    }

    void add(Membership member) {
        member.index = members.size();
        members.add(member);
        if (selector != null) {
            selector.add(member);
        } else if (members.size() > FEW) {
            openSelector(false);
        }
        onInterestsChanged(member);
    }

    void remove(Membership member) {
        Membership last = members.removeLast();
        if (member.index < members.size()) {
            members.set(member.index, last);
            last.index = member.index;
        }
        synchronized (unwatched) {
            if (member.unwatched) {
                unwatched.remove(member);
            }
            member.unwatched = true; // For good: a late event must not list it again.
        }
        if (selector != null) {
            selector.dropCancelled();
        }
    }

    void markDue(Membership member) {
        if (!member.due) {
            member.due = true;
            due.addLast(member);
        }
    }

    void onInterestsChanged(Membership member) {
        if (armed.get()) {
            member.watch();
        } else {
            listUnwatched(member);
        }
        if (selector != null) {
            selector.endNap();
        }
    }

    /** Tells a sleeping owner that a pair is due. */
    void wake() {
        if (selector != null) {
            selector.endNap();
        }
        if (armed.get() && armed.getAndSet(false)) {
            device.runSoon(wakeUp);
        }
    }

    /** Called by the event loop, without the queue's lock. */
    void onReady(Membership member) {
        listUnwatched(member);
        if (armed.getAndSet(false)) {
            wakeUp.run();
        }
    }

    private void listUnwatched(Membership member) {
        synchronized (unwatched) {
            if (!member.unwatched) {
                member.unwatched = true;
                unwatched.addLast(member);
            }
        }
    }
}
