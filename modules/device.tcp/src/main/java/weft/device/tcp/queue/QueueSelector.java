package weft.device.tcp.queue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.PlatformChannels;
import weft.base.concurrent.Tasks;
import weft.device.DeviceWait;

/** A work queue's own selector, which finds the ready sockets among many and lets the queue's owner sleep. */
final class QueueSelector implements DeviceWait {

    private final Selector selector;
    private final @Nullable Semaphore allowance;

    /** Selecting is exclusive, and a poll must not wait for a sleeping thread, which sees the ready sockets itself. */
    private final Lock selecting = new ReentrantLock();

    private volatile boolean waiting;

    private QueueSelector(Selector selector, @Nullable Semaphore allowance) {
        this.selector = selector;
        this.allowance = allowance;
    }

    /** Returns null if descriptors have run out, or the allowance for selectors that serve only for waiting. */
    static @Nullable QueueSelector open(Semaphore allowance, boolean onlyForWaiting) {
        if (onlyForWaiting && !allowance.tryAcquire()) {
            return null;
        }
        try {
            return new QueueSelector(PlatformChannels.provider().openSelector(), onlyForWaiting ? allowance : null);
        } catch (IOException _) {
            allowance.release(onlyForWaiting ? 1 : 0);
            return null;
        }
    }

    void add(QueueRegistration member) {
        member.register(selector);
    }

    void markReady() {
        selectNow(key -> ((QueueRegistration) key.attachment()).markDue());
    }

    /** A closed socket keeps its descriptor until every selector has let go of it. */
    void dropCancelled() {
        wakeUp();
        selecting.lock();
        try {
            selectNow(_ -> {});
        } finally {
            selecting.unlock();
        }
    }

    private void selectNow(Consumer<SelectionKey> action) {
        if (selecting.tryLock()) {
            try {
                selector.selectNow(action);
            } catch (IOException e) {
                throw new UncheckedIOException("cannot look for ready sockets: " + e.getMessage(), e);
            } finally {
                selecting.unlock();
            }
        }
    }

    DeviceWait prepare() {
        waiting = true;
        return this;
    }

    @Override
    public void await(long nanos) {
        selecting.lock();
        try {
            if (waiting && nanos > 0) {
                selector.select(_ -> {}, Math.ceilDiv(nanos, 1_000_000));
            }
        } catch (IOException | ClosedSelectorException _) {
            // A wait may end early for no reason.
        } finally {
            waiting = false;
            selecting.unlock();
        }
    }

    @Override
    public void wakeUp() {
        if (waiting) {
            waiting = false;
            selector.wakeup();
        }
    }

    void close() {
        Tasks.closeQuietly(selector);
        if (allowance != null) {
            allowance.release();
        }
    }
}
