package weft.device.shm;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The peer's regions that one queue pair has mapped and can access directly. Not thread-safe. */
final class Windows {
    private final Channel channel;
    private Window[] windows = new Window[0];
    private int lastUsed;

    // A copy of the fields of the mapping that was last written to. The size -1 matches no range.
    private int writableKey;
    private long writableAddress;
    private long writableSize = -1;
    private long writableGrant;

    Windows(Channel channel) {
        this.channel = channel;
    }

    /** Returns null if the operation has to go through the ring, for the peer to check. */
    @Nullable
    Window find(int key, int right, long address, int length) {
        Window window = lastUsed < windows.length && windows[lastUsed].key == key ? windows[lastUsed] : search(key);
        if (window == null || !window.allows(right, address, length) || !isGranted(window)) {
            return null;
        }
        if (right == Span.WRITE) {
            writableKey = key;
            writableAddress = window.address;
            writableSize = window.size;
            writableGrant = channel.peerGrantAddress(window.index);
        }
        return window;
    }

    /** A faster {@link #find} that checks only the mapping that was last written to. */
    boolean isWritable(int key, long address, int length) {
        long offset = address - writableAddress;
        return key == writableKey
                && offset >= 0
                && offset <= writableSize - length
                && Mapped.acquireInt(writableGrant) == key;
    }

    private boolean isGranted(Window window) {
        return Mapped.acquireInt(channel.peerGrantAddress(window.index)) == window.key;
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

    /** Adds new mappings, and unmaps those that are replaced or that the peer has revoked. */
    void update(List<Window> arrivals) {
        List<Window> all = new ArrayList<>(Arrays.asList(windows));
        all.addAll(arrivals);
        List<Window> kept = new ArrayList<>();
        BitSet taken = new BitSet();
        for (Window window : all.reversed()) {
            if (isGranted(window) && !taken.get(window.index)) {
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
