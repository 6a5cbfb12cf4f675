package weft.device.tcp;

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
import weft.base.concurrent.Tasks;
import weft.device.DeviceWait;

/** A work queue's own selector, which finds the ready sockets in a crowd and lets the queue's owner nap. */
final class QueueSelector implements DeviceWait {

    private final Selector selector;
    private final @Nullable Semaphore allowance;

    /** Selecting is exclusive, and a poll must not wait for a nap. The napper will see whatever becomes ready. */
    private final Lock selecting = new ReentrantLock();

    private volatile boolean napping;

    private QueueSelector(Selector selector, @Nullable Semaphore allowance) {
        this.selector = selector;
        this.allowance = allowance;
    }

    /** Returns null if descriptors have run out, or the allowance for selectors that serve only naps. */
    static @Nullable QueueSelector open(Semaphore allowance, boolean onlyForNaps) {
        if (onlyForNaps && !allowance.tryAcquire()) {
            return null;
        }
        try {
            return new QueueSelector(Platform.selector(), onlyForNaps ? allowance : null);
        } catch (IOException _) {
            allowance.release(onlyForNaps ? 1 : 0);
            return null;
        }
    }

    void add(Membership member) {
        member.register(selector);
    }

    void markReady() {
        selectNow(key -> ((Membership) key.attachment()).markDue());
    }

    /** A closed socket keeps its descriptor until every selector has let go of it. */
    void dropCancelled() {
        endNap();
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
        napping = true;
        return this;
    }

    @Override
    public void await(long nanos) {
        selecting.lock();
        try {
            if (napping && nanos > 0) {
                selector.select(_ -> {}, Math.ceilDiv(nanos, 1_000_000));
            }
        } catch (IOException | ClosedSelectorException _) {
            // A nap may end early for no reason.
        } finally {
            napping = false;
            selecting.unlock();
        }
    }

    @Override
    public void wakeUp() {
        endNap();
    }

    void endNap() {
        if (napping) {
            napping = false;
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
