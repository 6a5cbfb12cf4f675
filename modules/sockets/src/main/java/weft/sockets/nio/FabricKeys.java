package weft.sockets.nio;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.SocketConnection;

/**
 * The keys of a selector whose channels are on Weft. Those that were ready lately are hot, and are polled. The others
 * wait for a signal. Only {@link #signal} may be called by another thread than the selecting one.
 */
final class FabricKeys {
    /** After this many selections in vain, polling a key has cost about as much as being woken for it. */
    private static final int IDLE_ROUNDS = 256;

    /** With no more keys than this, all stay hot. */
    private static final int FEW_KEYS = 8;

    private final List<WeftKey> diverted = new ArrayList<>();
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

    /** Shares a key's interest out between Weft and the kernel, after that interest or its channel has changed. */
    void update(WeftKey key) {
        SocketConnection connection = connectionOf(key);
        key.diverted = connection == null ? 0 : key.watched & connection.divertedOps();
        kernel.update(key);
        if (key.diverted == 0) {
            forget(key);
            return;
        }
        if (key.divertedIndex < 0) {
            key.divertedIndex = diverted.size();
            diverted.add(key);
        }
        key.lastActiveRound = round;
        if (!key.hot) {
            key.hot = true;
            hot.add(key);
        }
    }

    /** The next poll drops the key from the hot ones. */
    void forget(WeftKey key) {
        key.diverted = 0;
        if (key.divertedIndex >= 0) {
            WeftKey last = diverted.removeLast();
            if (!last.equals(key)) {
                last.divertedIndex = key.divertedIndex;
                diverted.set(last.divertedIndex, last);
            }
            key.divertedIndex = -1;
        }
    }

    /** Looks at every hot key once. */
    void poll() {
        takeSignals();
        for (int i = hot.size() - 1; i >= 0; i--) {
            WeftKey key = hot.get(i);
            if (look(key)) {
                key.lastActiveRound = round;
            } else if (key.diverted == 0 || (isCrowded() && round - key.lastActiveRound > IDLE_ROUNDS && arm(key))) {
                cool(i);
            }
        }
        takeSignals(); // A look may have found that a channel has gone back to the kernel.
    }

    /** Looks at the other keys too, for a selection that cannot wait for a signal that is on its way. */
    void pollQuiet() {
        if (!diverted.isEmpty()) {
            for (int i = 0; i < diverted.size(); i++) {
                WeftKey key = diverted.get(i);
                if (!key.hot && look(key)) {
                    signal(key);
                }
            }
            takeSignals();
        }
    }

    /** Leaves every key to its signal, before a sleep. Returns false if one has become ready. */
    boolean armAll() {
        for (int i = hot.size() - 1; i >= 0; i--) {
            if (!arm(hot.get(i))) {
                return false;
            }
            if (isCrowded()) {
                cool(i);
            }
        }
        return true;
    }

    private void takeSignals() {
        for (WeftKey key; (key = signals.poll()) != null; ) {
            key.signalled.set(false);
            update(key);
        }
    }

    private boolean look(WeftKey key) {
        SocketConnection connection = connectionOf(key);
        int operations = connection == null ? 0 : connection.readyOps(key.diverted);
        if (operations != 0) {
            ready.add(key, operations);
        }
        return operations != 0;
    }

    private boolean isCrowded() {
        return diverted.size() > FEW_KEYS;
    }

    private static boolean arm(WeftKey key) {
        SocketConnection connection = connectionOf(key);
        return connection == null || connection.notifyWhen(key.diverted, key);
    }

    private static @Nullable SocketConnection connectionOf(WeftKey key) {
        return key.source == null || !key.isValid() ? null : key.source.connectionSoFar();
    }

    private void cool(int index) {
        hot.get(index).hot = false;
        WeftKey last = hot.removeLast();
        if (index < hot.size()) {
            hot.set(index, last);
        }
    }
}
