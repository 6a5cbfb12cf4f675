package weft.device.tcp;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Calls a {@link Stream} in a way that the JIT cannot inline. Otherwise it copies the framing and the JDK's socket code
 * into every caller up to the program's own, and spends seconds of a core on it. Beside a system call, the indirect
 * call costs nothing.
 */
final class Turns {
    // Not final, because the JIT sees through a constant handle.
    private static MethodHandle receive = find("receive");
    private static MethodHandle transmit = find("transmit");
    private static MethodHandle sendInline = find("sendInline", Operation.class);

    private Turns() {}

    static boolean receive(Stream stream) throws Breakage {
        try {
            return (boolean) receive.invokeExact(stream);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    static boolean transmit(Stream stream) throws Breakage {
        try {
            return (boolean) transmit.invokeExact(stream);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    static boolean sendInline(Stream stream, Operation operation) throws Breakage {
        try {
            return (boolean) sendInline.invokeExact(stream, operation);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    private static Breakage rethrow(Throwable thrown) {
        return switch (thrown) {
            case RuntimeException unchecked -> throw unchecked;
            case Error error -> throw error;
            default -> (Breakage) thrown;
        };
    }

    private static MethodHandle find(String name, Class<?>... parameters) {
        try {
            return MethodHandles.lookup()
                    .findVirtual(Stream.class, name, MethodType.methodType(boolean.class, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Stream has no method " + name, e);
        }
    }
}
