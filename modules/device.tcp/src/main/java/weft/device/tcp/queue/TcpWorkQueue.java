package weft.device.tcp.queue;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.WorkQueue;

/**
 * A completion queue whose poller does the I/O. It simply reads a few sockets, and opens a selector for more.
 *
 * <p>The event loop watches a socket from one {@link #arm} until it is next ready. So arming costs nothing for the
 * sockets that stayed quiet, and a queue that is polled causes the event loop no work.
 */
public final class TcpWorkQueue implements WorkQueue {
    private static final int FEW = 2;
    private static final int PAIRS_PER_POLL = 256;

    private final Executor background;
    private final Semaphore waitSelectors;
    private final Lock guard;
    private final Runnable wakeUp;
    private final List<QueueRegistration> members = new ArrayList<>(1);
    private final ArrayDeque<QueueRegistration> due = new ArrayDeque<>(2);
    private final AtomicBoolean armed = new AtomicBoolean();

    /** Guarded by its own monitor, because the event loop adds to it without the queue's lock. */
    private final ArrayDeque<QueueRegistration> unwatched = new ArrayDeque<>(2);

    private @Nullable QueueSelector selector;

    public TcpWorkQueue(Executor background, Semaphore waitSelectors, Lock guard, Runnable wakeUp) {
        this.background = background;
        this.waitSelectors = waitSelectors;
        this.guard = guard;
        this.wakeUp = wakeUp;
    }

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
            QueueRegistration member = due.removeFirst();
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
            for (QueueRegistration member = unwatched.poll(); member != null; member = unwatched.poll()) {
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

    private boolean openSelector(boolean onlyForWaiting) {
        QueueSelector opened = QueueSelector.open(waitSelectors, onlyForWaiting);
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

    void add(QueueRegistration member) {
        member.index = members.size();
        members.add(member);
        if (selector != null) {
            selector.add(member);
        } else if (members.size() > FEW) {
            openSelector(false);
        }
        onInterestsChanged(member);
    }

    void remove(QueueRegistration member) {
        QueueRegistration last = members.removeLast();
        if (member.index < members.size()) {
            members.set(member.index, last);
            last.index = member.index;
        }
        synchronized (unwatched) {
            if (member.unwatched) {
                unwatched.remove(member);
            }
            member.unwatched = true; // Stays set, so that a late event cannot list the member again.
        }
        if (selector != null) {
            selector.dropCancelled();
        }
    }

    void markDue(QueueRegistration member) {
        if (!member.due) {
            member.due = true;
            due.addLast(member);
        }
    }

    void onInterestsChanged(QueueRegistration member) {
        if (armed.get()) {
            member.watch();
        } else {
            listUnwatched(member);
        }
        if (selector != null) {
            selector.wakeUp();
        }
    }

    /** Tells a sleeping owner that a pair is due. */
    void wake() {
        if (selector != null) {
            selector.wakeUp();
        }
        if (armed.get() && armed.getAndSet(false)) {
            background.execute(wakeUp);
        }
    }

    /** Handles a ready socket. The event loop calls this without the queue's lock. */
    void onReady(QueueRegistration member) {
        listUnwatched(member);
        if (armed.getAndSet(false)) {
            wakeUp.run();
        }
    }

    private void listUnwatched(QueueRegistration member) {
        synchronized (unwatched) {
            if (!member.unwatched) {
                member.unwatched = true;
                unwatched.addLast(member);
            }
        }
    }
}
