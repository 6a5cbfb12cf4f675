package weft.provider.mpxy.wire;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One side's cursor in a ring of slots with a single writer. A slot is ready when its stamp is its position plus one.
 * Free slots are not counted: a client reuses a slot only after its completion, and otherwise harms only itself.
 */
public final class MixRing {
    private static final VarHandle STAMP = JAVA_INT.varHandle();

    private final MemorySegment memory;
    private final long first;
    private final long end;
    private final int slotBytes;
    private long slot;
    private int stamp = 1;

    MixRing(MemorySegment memory, long first, int slots, int slotBytes) {
        this.memory = memory;
        this.first = first;
        this.end = first + (long) slots * slotBytes;
        this.slotBytes = slotBytes;
        this.slot = first;
    }

    /** The offset of the slot to read or write next. */
    public long slot() {
        return slot;
    }

    /** Whether the writer has published that slot. */
    public boolean isReady() {
        return (int) STAMP.getAcquire(memory, slot + Mix.ID_AT) == stamp;
    }

    /** Hands the slot to the reader, and moves on. */
    public void publish() {
        STAMP.setRelease(memory, slot + Mix.ID_AT, stamp);
        advance();
    }

    public void advance() {
        stamp++;
        slot = slot + slotBytes == end ? first : slot + slotBytes;
    }
}
