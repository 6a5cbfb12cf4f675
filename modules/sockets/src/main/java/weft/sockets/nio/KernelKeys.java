package weft.sockets.nio;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;

/** The kernel's side of a selector: a selector of the platform, in which it also sleeps. */
final class KernelKeys implements Consumer<SelectionKey> {
    /** While Weft keeps a selector busy, quiet kernel channels wait this long at most. */
    private static final long POLL_INTERVAL_NANOS = 25_000;

    /** After one has been ready, they are looked at this many times without waiting. */
    private static final int EAGER_POLLS = 64;

    private final Selector inner;
    private final ReadyKeys ready;
    private final AtomicInteger count = new AtomicInteger();
    private volatile @Nullable Selector keeper;
    private long lastPoll;
    private int eagerPolls;

    KernelKeys(Selector inner, ReadyKeys ready) {
        this.inner = inner;
        this.ready = ready;
    }

    /**
     * Registers a channel of the platform, as yet for nothing. Any thread may call it.
     *
     * <p>A closed channel gives up its descriptor when a selector of the platform removes its last key. The inner one
     * may remove its key while Weft's is still there, so a second selector keeps one until {@link #release}.
     */
    void attachForeign(WeftKey key, SelectableChannel channel) throws IOException {
        key.keeperKey = channel.register(keeper(), 0);
        attach(key, channel);
    }

    private synchronized Selector keeper() throws IOException {
        if (!inner.isOpen()) {
            throw new ClosedSelectorException();
        }
        Selector known = keeper;
        if (known == null) {
            known = inner.provider().openSelector();
            keeper = known;
        }
        return known;
    }

    private void attach(WeftKey key, SelectableChannel channel) throws ClosedChannelException {
        key.kernelKey = channel.register(inner, 0, key);
        count.incrementAndGet();
        if (!key.isValid()) {
            key.cancelKernelKey();
        }
    }

    /** Makes the kernel watch what the key watches, apart from what is diverted to Weft. */
    void update(WeftKey key) {
        try {
            if (key.kernelKey == null && key.isValid()) {
                attach(key, key.kernelPart);
            }
            SelectionKey kernelKey = key.kernelKey;
            int wanted = key.watched & ~key.diverted;
            if (kernelKey != null && kernelKey.interestOps() != wanted) {
                kernelKey.interestOps(wanted);
                eagerPolls = Math.max(eagerPolls, 1);
            }
        } catch (ClosedChannelException | CancelledKeyException | IllegalBlockingModeException e) {
            // The key is being cancelled.
        }
    }

    /** Forgets a cancelled key. Returns whether {@link #release} is needed. */
    boolean detach(WeftKey key) {
        key.cancelKernelKey();
        if (key.kernelKey == null) {
            return key.keeperKey != null;
        }
        count.decrementAndGet();
        return true;
    }

    /** Lets go of detached channels, whose descriptors stay open until then. Weft's keys must have left them. */
    void release() throws IOException {
        inner.selectNow(this);
        Selector known = keeper;
        if (known != null) {
            known.selectNow();
        }
    }

    void poll() throws IOException {
        if (count.get() > 0) {
            eagerPolls = Math.max(0, eagerPolls - 1);
            inner.selectNow(this);
            lastPoll = System.nanoTime();
        }
    }

    void pollIfDue() throws IOException {
        if (count.get() > 0 && (eagerPolls > 0 || System.nanoTime() - lastPoll > POLL_INTERVAL_NANOS)) {
            poll();
        }
    }

    /** Sleeps until a kernel channel is ready, {@link #wake} is called, the thread is interrupted or the time is up. */
    void sleep(Deadline deadline) throws IOException {
        inner.select(this, deadline.remainingMillis());
        lastPoll = System.nanoTime();
    }

    void wake() {
        inner.wakeup();
    }

    void close() throws IOException {
        inner.close();
        Selector known;
        synchronized (this) {
            known = keeper;
        }
        if (known != null) {
            known.close();
        }
    }

    /** Takes a key that the inner selector has found ready. */
    @Override
    public void accept(SelectionKey kernelKey) {
        eagerPolls = EAGER_POLLS;
        try {
            ready.add((WeftKey) kernelKey.attachment(), kernelKey.readyOps());
        } catch (CancelledKeyException closedMeanwhile) {
            // Its key is cancelled too.
        }
    }
}
