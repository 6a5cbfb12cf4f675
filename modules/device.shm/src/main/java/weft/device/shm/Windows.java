package weft.device.shm;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The peer's regions that one queue pair can reach directly. Not thread-safe. */
final class Windows {
    private final Channel channel;
    private Window[] windows = new Window[0];
    private int lastUsed;

    Windows(Channel channel) {
        this.channel = channel;
    }

    /** Returns null if the operation has to go through the ring, where the peer will judge it. */
    @Nullable
    Window find(int key, int right, long address, int length) {
        Window window = lastUsed < windows.length && windows[lastUsed].key == key ? windows[lastUsed] : search(key);
        return window != null && window.allows(right, address, length) && channel.peerGrant(window.index) == key
                ? window
                : null;
    }

    private @Nullable Window search(int key) {
        for (int i = 0; i < windows.length; i++) {
            if (windows[i].key == key) {
                lastUsed = i;
                return windows[i];
            }
        }
        return null;
    }

    /** Adds new windows, and unmaps those that they replace or that the peer has revoked. */
    void update(List<Window> arrivals) {
        List<Window> all = new ArrayList<>(Arrays.asList(windows));
        all.addAll(arrivals);
        List<Window> kept = new ArrayList<>();
        BitSet taken = new BitSet();
        for (Window window : all.reversed()) {
            if (channel.peerGrant(window.index) == window.key && !taken.get(window.index)) {
                taken.set(window.index);
                kept.add(window);
            } else {
                window.unmap();
            }
        }
        windows = kept.toArray(new Window[0]);
    }

    void unmap() {
        for (Window window : windows) {
            window.unmap();
        }
        windows = new Window[0];
    }
}
