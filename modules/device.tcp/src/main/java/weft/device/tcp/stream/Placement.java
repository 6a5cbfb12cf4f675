package weft.device.tcp.stream;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.tcp.memory.TcpRegion;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Copies the current frame's payload to its target buffer as the bytes arrive. */
final class Placement {

    private MemorySegment target = MemorySegment.NULL;
    private @Nullable TcpRegion region;
    private long offset;
    private int remaining;

    /** Sets the target. A region may be closed at any moment, so each copy pins it afresh. */
    void into(MemorySegment target, long offset, int length, @Nullable TcpRegion region) {
        this.target = length == 0 ? MemorySegment.NULL : target;
        this.offset = offset;
        this.remaining = length;
        this.region = region;
    }

    int remaining() {
        return remaining;
    }

    /** Places up to {@code available} bytes, and returns how many. Throws {@link BadBufferException}. */
    int copy(MemorySegment source, long from, int available) throws TcpPairError {
        int count = Math.min(available, remaining);
        if (count == 0) {
            return 0;
        }
        TcpRegion guarded = region;
        if (guarded != null) {
            guarded.enter(Termination.WRITE_KEY);
        }
        try {
            // Programs spin on the last byte of a write, and a copy promises no order.
            MemorySegment.copy(source, from, target, offset, count - 1);
            VarHandle.releaseFence();
            target.set(ValueLayout.JAVA_BYTE, offset + count - 1, source.get(ValueLayout.JAVA_BYTE, from + count - 1));
            BufferAccess.raiseFault(target);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, target);
        } finally {
            if (guarded != null) {
                guarded.leave();
            }
        }
        offset += count;
        remaining -= count;
        if (remaining == 0) {
            target = MemorySegment.NULL;
        }
        return count;
    }
}
