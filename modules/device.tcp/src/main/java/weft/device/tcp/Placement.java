package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Moves the payload of the frame in progress to its place, as its bytes arrive. */
final class Placement {
    private final DirectAccess direct = new DirectAccess();
    private MemorySegment target = MemorySegment.NULL;
    private @Nullable Region region;
    private long offset;
    private int remaining;

    /** The region, if there is one, may be closed at any moment, so it is entered for each piece. */
    void into(MemorySegment target, long offset, int length, @Nullable Region region) {
        this.target = target;
        this.offset = offset;
        this.remaining = length;
        this.region = region;
    }

    int remaining() {
        return remaining;
    }

    /** Places up to {@code available} bytes, and returns how many. Throws as the target does if it has been freed. */
    int copy(MemorySegment source, long from, int available) throws Breakage {
        int count = Math.min(available, remaining);
        if (count == 0) {
            return 0;
        }
        enter();
        try {
            // Programs spin on the last byte of a write, and a copy promises no order.
            MemorySegment.copy(source, from, target, offset, count - 1);
            VarHandle.releaseFence();
            target.set(ValueLayout.JAVA_BYTE, offset + count - 1, source.get(ValueLayout.JAVA_BYTE, from + count - 1));
        } finally {
            leave();
        }
        advance(count);
        return count;
    }

    /** Has the socket read straight into the target, all but the last byte. Returns false if that cannot be done. */
    boolean readDirectly(Inbox inbox) throws Breakage {
        Windows windows = remaining >= Wire.BULK / 2 ? direct.to(target) : null;
        if (windows == null) {
            return false;
        }
        enter();
        try {
            advance(inbox.fillThrough(windows.get(0, (int) offset, (int) offset + remaining - 1)));
        } finally {
            leave();
        }
        return true;
    }

    private void advance(int count) {
        offset += count;
        remaining -= count;
    }

    private void enter() throws Breakage {
        if (region != null) {
            region.enter(Termination.WRITE_KEY);
        }
    }

    private void leave() {
        if (region != null) {
            region.leave();
        }
    }
}
