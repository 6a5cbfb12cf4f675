package weft.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import weft.base.memory.OwnedMemory;

/**
 * Reads and writes a program's buffer, which can go bad at any moment. A method throws {@link BadBufferException} if
 * the buffer is at fault, and never defers the failure. Any other failure, such as a wrong offset, is the caller's bug
 * and is thrown unchanged.
 *
 * <p>Code that touches a buffer in another way ends its {@code try} block with {@link #raiseFault}, and passes what it
 * catches to {@link #blame}.
 */
public final class BufferAccess {
    // Probes store what they load here, because the compiler drops a load that nothing uses, even a volatile one.
    private static final byte[] PROBED = new byte[1];

    // The field is not final, so that the compiler cannot inline the call and drop its return.
    private static MethodHandle emptyCall = findEmptyMethod();

    private BufferAccess() {}

    private static MethodHandle findEmptyMethod() {
        try {
            return MethodHandles.lookup().findStatic(BufferAccess.class, "empty", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** {@link #raiseFault} calls this through {@link #emptyCall}, only for the sake of its return. */
    @SuppressWarnings("UnusedMethod")
    private static void empty() {}

    /** Copies out of a buffer. After a failure the contents of the target's range are undefined. */
    public static void fromBuffer(MemorySegment buffer, long offset, MemorySegment target, long to, int length) {
        try {
            MemorySegment.copy(buffer, offset, target, to, length);
            raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw blame(e, buffer);
        }
    }

    /** Copies out of a buffer into an array. */
    public static void fromBuffer(MemorySegment buffer, long offset, byte[] target, int to, int length) {
        try {
            MemorySegment.copy(buffer, JAVA_BYTE, offset, target, to, length);
            raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw blame(e, buffer);
        }
    }

    /** Copies into a buffer. */
    public static void toBuffer(MemorySegment source, long from, MemorySegment buffer, long offset, int length) {
        try {
            MemorySegment.copy(source, from, buffer, offset, length);
            raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw blame(e, buffer);
        }
    }

    /** Copies from an array into a buffer. */
    public static void toBuffer(byte[] source, int from, MemorySegment buffer, long offset, int length) {
        try {
            MemorySegment.copy(source, from, buffer, JAVA_BYTE, offset, length);
            raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw blame(e, buffer);
        }
    }

    /** Stores a word in a buffer, at any alignment. */
    public static void setLong(MemorySegment buffer, long offset, long value) {
        try {
            buffer.set(JAVA_LONG_UNALIGNED, offset, value);
            raiseFault(buffer);
        } catch (RuntimeException | InternalError e) {
            throw blame(e, buffer);
        }
    }

    /** Returns the failure of an access to a region that has been closed, although its memory lives on. */
    public static BadBufferException closedRegion() {
        return new BadBufferException("the buffer's region has been closed", null);
    }

    /**
     * Checks that a mapped file still holds a range. Call it before an access whose fault the JVM would not survive,
     * such as a compare-and-swap, or that cannot be taken back.
     */
    public static void probe(MemorySegment buffer, long offset, int length) {
        if (OwnedMemory.mayBeTruncated(buffer) && length > 0) {
            fromBuffer(buffer, offset + length - 1, PROBED, 0, 1); // A file is cut from its end.
        }
    }

    /**
     * Throws the {@link InternalError} that is due if this thread has touched a part of a mapped file that is gone.
     * Compiled code skips the faulting access and runs on, and HotSpot raises the error at some later point.
     */
    public static void raiseFault(MemorySegment buffer) {
        if (OwnedMemory.mayBeTruncated(buffer)) {
            try {
                emptyCall.invokeExact(); // The return from a method that was not inlined is such a point.
            } catch (RuntimeException | Error e) {
                throw e;
            } catch (Throwable impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    /**
     * Returns a {@link BadBufferException} if the buffer's state explains a failed access, and otherwise throws the
     * failure itself.
     */
    public static BadBufferException blame(Throwable failure, MemorySegment buffer) {
        String fault = switch (failure) {
            case BadBufferException known -> throw known;
            case InternalError _ when buffer.isNative() -> "maps a file that has been truncated";
            case IllegalStateException _ when !buffer.scope().isAlive() -> "has been freed";
            case WrongThreadException _
            when !buffer.isAccessibleBy(Thread.currentThread()) -> "is confined to another thread";
            case IllegalArgumentException _ when buffer.isReadOnly() -> "is read-only";
            case RuntimeException bug -> throw bug;
            case Error bug -> throw bug;
            default -> throw new AssertionError(failure);
        };
        return new BadBufferException("the buffer " + fault, failure);
    }
}
