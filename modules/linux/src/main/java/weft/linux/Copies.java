package weft.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import weft.base.memory.OwnedMemory;

/**
 * Copies to and from memory that another core has just used. The C library moves whole cache lines without fetching
 * them first, where the JVM's vector loop waits for each: between cores, that is up to four times faster.
 */
public final class Copies {
    private static final int WORTH_A_CALL = 4096;
    // The garbage collector waits for a critical call, so each call is kept short.
    private static final int LONGEST_CALL = 256 * 1024;

    private Copies() {}

    /**
     * As {@link MemorySegment#copy(MemorySegment, long, MemorySegment, long, long)}, with the same checks.
     *
     * @param buffer whichever of the two segments may be a program's; the other must be memory that cannot be truncated
     */
    public static void copy(
            MemorySegment source, long from, MemorySegment target, long to, int length, MemorySegment buffer) {
        // Only the JVM's own copy survives the end of a truncated file.
        if (length < WORTH_A_CALL || OwnedMemory.mayBeTruncated(buffer)) {
            MemorySegment.copy(source, from, target, to, length);
        } else {
            copyLarge(source, from, target, to, length);
        }
    }

    private static void copyLarge(MemorySegment source, long from, MemorySegment target, long to, int length) {
        // An array has no address to add an offset to, and a slice would be an allocation.
        boolean fromArray = !source.isNative() && from == 0 && length <= LONGEST_CALL;
        if (!(fromArray || source.isNative()) || !target.isNative() || target.isReadOnly()) {
            MemorySegment.copy(source, from, target, to, length);
            return;
        }
        Objects.checkFromIndexSize(from, length, source.byteSize());
        Objects.checkFromIndexSize(to, length, target.byteSize());
        try {
            if (fromArray) {
                Linked.FROM_ARRAY.invokeExact(target.address() + to, source, (long) length, target);
                return;
            }
            for (long done = 0; done < length; done += LONGEST_CALL) {
                long count = Math.min(length - done, LONGEST_CALL);
                Linked.MEMMOVE.invokeExact(
                        target.address() + to + done, source.address() + from + done, count, source, target);
            }
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }

    /** Zeroes a few pages of Weft's own mapping, which also brings their cache lines to this core for writing. */
    public static void zero(long address, int length) {
        try {
            Zeroing.MEMSET.invokeExact(address, 0, (long) length);
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }

    private static final class Zeroing {
        static final MethodHandle MEMSET = link("memset", false, JAVA_LONG, JAVA_INT, JAVA_LONG);
    }

    private static final class Linked {
        // The function never looks past its third argument. Passing segments holds their arenas open during the call.
        static final MethodHandle MEMMOVE = link("memmove", false, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS);
        static final MethodHandle FROM_ARRAY = link("memmove", true, JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS);
    }

    private static MethodHandle link(String name, boolean heap, MemoryLayout... arguments) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.ofVoid(arguments),
                Linker.Option.critical(heap));
    }
}
