package weft.sockets.nio;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * The fabric's side of a selector. Keys that were ready lately are hot, and are polled. The others wait for a signal,
 * and cost nothing until it comes. Only {@link #signal} may be called by another thread than the selecting one.
 */
final class FabricKeys {
    /** After this many selections in vain, polling a key has cost about as much as being woken for it. */
    private static final int IDLE_ROUNDS = 256;

    private final List<WeftKey> hot = new ArrayList<>();
    private final KeyQueue signals = new KeyQueue();
    private final KernelKeys kernel;
    private final ReadyKeys ready;
    private long round;

    FabricKeys(KernelKeys kernel, ReadyKeys ready) {
        this.kernel = kernel;
        this.ready = ready;
    }

    void signal(WeftKey key) {
        if (key.signalled.compareAndSet(false, true)) {
            signals.add(key);
        }
    }

    boolean hasSignals() {
        return !signals.isEmpty();
    }

    boolean hasHotKeys() {
        return !hot.isEmpty();
    }

    void nextRound() {
        round++;
    }

    void heat(WeftKey key) {
        key.lastActiveRound = round;
        if (!key.hot && key.source != null) {
            key.hot = true;
            hot.add(key);
        }
    }

    /**
     * Looks at every hot key once.
     *
     * @param keepHot whether idle keys stay on the list
     */
    void poll(boolean keepHot) {
        for (WeftKey key; (key = signals.poll()) != null; ) {
            key.signalled.set(false);
            heat(key);
        }
        for (int i = hot.size() - 1; i >= 0; i--) {
            WeftKey key = hot.get(i);
            Selectable source = Objects.requireNonNull(key.source);
            if (!key.isValid() || key.watched == 0 || source.isKernelOnly()) {
                kernel.update(key);
                cool(i);
                continue;
            }
            if (key.kernelKey == null) {
                kernel.update(key);
            }
            int operations = source.readyOps(key.watched);
            if (operations != 0) {
                key.lastActiveRound = round;
                ready.add(key, operations);
            } else if (!keepHot && round - key.lastActiveRound > IDLE_ROUNDS && arm(key)) {
                cool(i);
            }
        }
    }

    /** Leaves every key to its signal, before a sleep. Returns false if one has become ready. */
    boolean armAll(boolean keepHot) {
        for (int i = hot.size() - 1; i >= 0; i--) {
            if (!arm(hot.get(i))) {
                return false;
            }
            if (!keepHot) {
                cool(i);
            }
        }
        return true;
    }

    private boolean arm(WeftKey key) {
        if (!key.isValid()) {
            return true;
        }
        boolean armed = Objects.requireNonNull(key.source).notifyWhen(key.watched, key.onSignal);
        kernel.update(key); // The channel may have turned to TCP just before it was asked to tell.
        return armed;
    }

    private void cool(int index) {
        hot.get(index).hot = false;
        WeftKey last = hot.removeLast();
        if (index < hot.size()) {
            hot.set(index, last);
        }
    }
}
