package weft.sockets.nio;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.wait.SpinPolicy;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketConnection;

/** Selects among Weft's channels and the platform's. It locks as the JDK's does: itself, then its selected keys. */
final class WeftSelector extends AbstractSelector {
    private final Set<SelectionKey> keys = ConcurrentHashMap.newKeySet();
    private final Set<SelectionKey> publicKeys = Collections.unmodifiableSet(keys);
    private final SelectedKeys selected = new SelectedKeys();
    private final KeyQueue changes = new KeyQueue();
    private final ReadyKeys ready = new ReadyKeys();
    private final long spinNanos;
    private final AtomicBoolean sleeping = new AtomicBoolean();
    private final KernelKeys kernel;
    private final FabricKeys fabric;
    private volatile boolean wakeupPending;
    private @Nullable SpinPolicy spinner;
    private boolean selecting;

    WeftSelector(SelectorProvider provider, Selector inner, long spinNanos) {
        super(provider);
        this.spinNanos = spinNanos;
        kernel = new KernelKeys(inner, ready);
        fabric = new FabricKeys(kernel, ready);
    }

    @Override
    public Set<SelectionKey> keys() {
        checkOpen();
        return publicKeys;
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        checkOpen();
        return selected;
    }

    @Override
    public int selectNow() throws IOException {
        return run(null, 0);
    }

    @Override
    public int selectNow(Consumer<SelectionKey> action) throws IOException {
        return run(Objects.requireNonNull(action), 0);
    }

    @Override
    public int select() throws IOException {
        return run(null, Deadline.NEVER);
    }

    @Override
    public int select(long timeoutMillis) throws IOException {
        return run(null, nanosOf(timeoutMillis));
    }

    @Override
    public int select(Consumer<SelectionKey> action, long timeoutMillis) throws IOException {
        return run(Objects.requireNonNull(action), nanosOf(timeoutMillis));
    }

    @Override
    public Selector wakeup() {
        wakeupPending = true;
        rouse();
        return this;
    }

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int operations, @Nullable Object attachment) {
        checkOpen();
        WeftKey key = new WeftKey(this, channel);
        key.attach(attachment);
        key.setInitialInterest(operations);
        if (key.source != null) {
            key.source.watch(key);
        } else if (channel.equals(key.kernelPart)) {
            try {
                kernel.attachForeign(key, channel);
            } catch (ClosedChannelException closingNow) {
                // Closing goes on to cancel the key.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        keys.add(key);
        onChange(key);
        if (!isOpen()) {
            keys.remove(key);
            key.cancel();
            throw new ClosedSelectorException();
        }
        return key;
    }

    @Override
    protected void implCloseSelector() throws IOException {
        wakeup();
        synchronized (this) {
            synchronized (selected) {
                keys.forEach(key -> drop((WeftKey) key));
                kernel.close();
            }
        }
    }

    /** As in the JDK, the change counts from the next selection. */
    void onChange(WeftKey key) {
        if (key.changed.compareAndSet(false, true)) {
            changes.add(key);
        }
    }

    void onSignal(WeftKey key) {
        fabric.signal(key);
        rouse();
    }

    private void rouse() {
        if (sleeping.get() && sleeping.compareAndSet(true, false)) {
            kernel.wake();
        }
    }

    private synchronized int run(@Nullable Consumer<SelectionKey> action, long timeoutNanos) throws IOException {
        checkOpen();
        if (selecting) {
            throw new IllegalStateException("select in progress");
        }
        selecting = true;
        try {
            synchronized (selected) {
                applyChanges(); // First, since dropping a key may poll the kernel.
                dropCancelled();
                boolean waited = collect(timeoutNanos);
                if (wakeupPending) {
                    wakeupPending = false;
                }
                if (waited) {
                    dropCancelled();
                }
                return ready.publish(action, selected);
            }
        } finally {
            ready.clear();
            selecting = false;
        }
    }

    /** Finds the ready keys, and returns whether it had to wait. */
    private boolean collect(long timeoutNanos) throws IOException {
        fabric.nextRound();
        fabric.poll();
        if (timeoutNanos == 0 || (ready.isEmpty() && mustReturn())) {
            fabric.pollQuiet();
            kernel.poll();
            return false;
        }
        if (!ready.isEmpty()) {
            spinner().onWork();
            kernel.pollIfDue();
            return false;
        }
        if (fabric.hasHotKeys() && spin(timeoutNanos)) {
            return true;
        }
        Deadline deadline = Deadline.after(timeoutNanos);
        while (ready.isEmpty() && !mustReturn() && !deadline.hasPassed()) {
            sleep(deadline);
            fabric.poll();
        }
        if (spinner != null && !ready.isEmpty()) {
            spinner.onWork();
        }
        return true;
    }

    /** Returns whether a key became ready, or the selector was woken, before it was time to sleep. */
    private boolean spin(long timeoutNanos) throws IOException {
        SpinPolicy policy = spinner();
        try {
            do {
                kernel.pollIfDue();
                fabric.poll();
                if (!ready.isEmpty() || wakeupPending) {
                    policy.onWork();
                    return true;
                }
            } while (policy.keepPolling(timeoutNanos));
            return false;
        } finally {
            policy.stop();
        }
    }

    private SpinPolicy spinner() {
        if (spinner == null) {
            spinner = new SpinPolicy(spinNanos);
        }
        return spinner;
    }

    private void sleep(Deadline deadline) throws IOException {
        if (fabric.armAll()) {
            sleeping.set(true); // Before looking, so that whoever comes afterwards wakes the selector.
            try {
                if (!wakeupPending && !fabric.hasSignals()) {
                    kernel.sleep(deadline);
                }
            } finally {
                sleeping.set(false);
            }
        }
    }

    private boolean mustReturn() {
        return wakeupPending || Thread.currentThread().isInterrupted();
    }

    private void applyChanges() {
        for (WeftKey key; (key = changes.poll()) != null; ) {
            key.changed.set(false);
            key.watched = key.currentInterest();
            fabric.update(key);
        }
    }

    private void dropCancelled() throws IOException {
        Set<SelectionKey> cancelled = cancelledKeys();
        List<SelectionKey> due;
        synchronized (cancelled) {
            if (cancelled.isEmpty()) {
                return;
            }
            due = List.copyOf(cancelled);
            cancelled.clear();
        }
        boolean inKernel = false;
        for (SelectionKey key : due) {
            inKernel |= kernel.detach((WeftKey) key);
        }
        due.forEach(key -> drop((WeftKey) key));
        if (inKernel) {
            kernel.release();
        }
    }

    private void drop(WeftKey key) {
        deregister(key);
        keys.remove(key);
        selected.remove(key);
        if (key.source != null) {
            key.source.forget(key);
            fabric.forget(key);
            SocketConnection connection = key.source.connectionSoFar();
            if (connection != null) {
                connection.cancelNotification(key);
            }
        }
    }

    private void checkOpen() {
        if (!isOpen()) {
            throw new ClosedSelectorException();
        }
    }

    private static long nanosOf(long timeoutMillis) {
        if (timeoutMillis < 0) {
            throw new IllegalArgumentException("Negative timeout");
        }
        return Deadline.nanosOf(timeoutMillis);
    }
}
