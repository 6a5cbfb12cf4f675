package weft.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.stream.Stream;

/** Calls C functions that are needed too seldom to keep a handle for. Each argument is an int, a long or a segment. */
public final class CLibrary {
    private static final Linker.Option ERRNO = Linker.Option.captureCallState("errno");

    private CLibrary() {}

    /** What a function returned, and what it left in {@code errno}. */
    public record Returned(int value, int errno) {
        /** The C library's words for the error. */
        public String error() {
            var text =
                    (MemorySegment) invoke("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT), new Object[] {errno});
            return text.reinterpret(Integer.MAX_VALUE).getString(0);
        }
    }

    /** Calls a function that returns an int. */
    public static Returned call(String name, Object... arguments) {
        return callWith(name, arguments, ERRNO);
    }

    /** As {@link #call}, for a function that declares only its first {@code fixed} parameters. */
    public static Returned callVariadic(String name, int fixed, Object... arguments) {
        return callWith(name, arguments, ERRNO, Linker.Option.firstVariadicArg(fixed));
    }

    private static Returned callWith(String name, Object[] arguments, Linker.Option... options) {
        MemoryLayout[] layouts = Stream.of(arguments)
                .map(value -> value instanceof Integer ? JAVA_INT : value instanceof Long ? JAVA_LONG : ADDRESS)
                .toArray(MemoryLayout[]::new);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            Object[] all = Stream.concat(Stream.of(errno), Stream.of(arguments)).toArray();
            int value = (int) invoke(name, FunctionDescriptor.of(JAVA_INT, layouts), all, options);
            return new Returned(value, errno.get(JAVA_INT, 0));
        }
    }

    private static Object invoke(
            String name, FunctionDescriptor signature, Object[] arguments, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        try {
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options)
                    .invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Narrows what a downcall threw, which is never a checked exception. */
    public static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
    }
}
