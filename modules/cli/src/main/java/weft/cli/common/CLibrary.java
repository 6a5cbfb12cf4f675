package weft.cli.common;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** Calls that a command makes too seldom to keep a handle for. */
public final class CLibrary {
    private CLibrary() {}

    /** The first argument is a segment of {@link Linker.Option#captureStateLayout}, which gets {@code errno}. */
    public static Object call(String name, FunctionDescriptor signature, Object... arguments) {
        return invoke(name, signature, arguments, Linker.Option.captureCallState("errno"));
    }

    /** As {@link #call}, for a function that declares only its first {@code fixed} parameters. */
    public static Object callVariadic(String name, FunctionDescriptor signature, int fixed, Object... arguments) {
        return invoke(
                name,
                signature,
                arguments,
                Linker.Option.captureCallState("errno"),
                Linker.Option.firstVariadicArg(fixed));
    }

    private static Object invoke(
            String name, FunctionDescriptor signature, Object[] arguments, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        try {
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options)
                    .invokeWithArguments(arguments);
        } catch (RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** The words for what a call left in {@code errno}. */
    public static String describe(MemorySegment errno) {
        Object text = call("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT), errno, errno.get(JAVA_INT, 0));
        return ((MemorySegment) text).reinterpret(Integer.MAX_VALUE).getString(0);
    }
}
