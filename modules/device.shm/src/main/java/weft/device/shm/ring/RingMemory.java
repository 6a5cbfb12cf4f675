package weft.device.shm.ring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import weft.device.BufferAccess;

/**
 * Accesses a {@link ShmChannel}'s memory by address. Every access goes through one constant segment, so the compiler
 * folds the checks of type, lifetime and bounds, which otherwise cost more than the access. Every address must
 * therefore be a channel's base plus a constant or a masked position, and never a value that a peer wrote.
 */
public final class RingMemory {
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    // These masks change no address, but prove its range and alignment to the compiler.
    private static final long ANY = (1L << 60) - 1;
    private static final long WORD = (1L << 60) - Long.BYTES;
    private static final long HALF_WORD = (1L << 60) - Integer.BYTES;

    private static final VarHandle INT = JAVA_INT.varHandle().withInvokeExactBehavior();
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private RingMemory() {}

    public static long getLong(long base, int offset) {
        return ALL.get(JAVA_LONG_UNALIGNED, (base & WORD) + offset);
    }

    static void setLong(long base, int offset, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, (base & WORD) + offset, value);
    }

    /** Returns base plus offset, in a form for which the compiler needs no bounds check. */
    public static long at(long base, int offset) {
        return (base & WORD) + offset;
    }

    /** Copies a frame's payload in. A short copy is made here, where the compiler can fold the ring's checks. */
    static void copyIn(MemorySegment buffer, long offset, long address, int length) {
        if (length > FrameLayout.SMALL_FRAME) {
            ShmCopies.fromBuffer(buffer, offset, ALL, address, length);
            return;
        }
        try {
            MemorySegment.copy(buffer, JAVA_BYTE, offset, ALL, JAVA_BYTE, address & ANY, length);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    /** As {@link #copyIn}, the other way. */
    static void copyOut(long address, MemorySegment buffer, long offset, int length) {
        if (length > FrameLayout.SMALL_FRAME) {
            ShmCopies.toBuffer(ALL, address, buffer, offset, length);
            return;
        }
        try {
            MemorySegment.copy(ALL, JAVA_BYTE, address & ANY, buffer, JAVA_BYTE, offset, length);
            BufferAccess.raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, buffer);
        }
    }

    static long acquireLong(long address) {
        return (long) LONG.getAcquire(ALL, address & WORD);
    }

    static void releaseLong(long address, long value) {
        LONG.setRelease(ALL, address & WORD, value);
    }

    public static int acquireInt(long address) {
        return (int) INT.getAcquire(ALL, address & HALF_WORD);
    }

    /**
     * A load that the compiler keeps after every earlier store. The processor may still let it pass them, so the other
     * side of the handshake must look twice.
     */
    static int loadAfterStores(long address) {
        VarHandle.releaseFence(); // HotSpot moves no access across any fence, and on x86 this one costs nothing.
        return acquireInt(address);
    }

    static void releaseInt(long address, int value) {
        INT.setRelease(ALL, address & HALF_WORD, value);
    }

    static int swapInt(long address, int value) {
        return (int) INT.getAndSet(ALL, address & HALF_WORD, value);
    }

    static void replaceInt(long address, int expected, int value) {
        var _ = (boolean) INT.compareAndSet(ALL, address & HALF_WORD, expected, value);
    }
}
