package weft.device.tcp.stream;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.TcpPairError;

/**
 * Calls an {@link IwarpStream} in a way that the JIT cannot inline. Otherwise the JIT copies the framing and the JDK's
 * socket code into every caller up to the program's own, and spends seconds of a core on it. Beside a system call, the
 * indirect call costs nothing.
 */
public final class InliningBarrier {
    // Not final, because the JIT sees through a constant handle.
    private static MethodHandle receive = find("receive");
    private static MethodHandle transmit = find("transmit");
    private static MethodHandle sendInline = find("sendInline", TcpWorkRequest.class);

    private InliningBarrier() {}

    public static boolean receive(IwarpStream stream) throws TcpPairError {
        try {
            return (boolean) receive.invokeExact(stream);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    public static boolean transmit(IwarpStream stream) throws TcpPairError {
        try {
            return (boolean) transmit.invokeExact(stream);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    public static boolean sendInline(IwarpStream stream, TcpWorkRequest operation) throws TcpPairError {
        try {
            return (boolean) sendInline.invokeExact(stream, operation);
        } catch (Throwable e) {
            throw rethrow(e);
        }
    }

    private static TcpPairError rethrow(Throwable thrown) {
        return switch (thrown) {
            case RuntimeException unchecked -> throw unchecked;
            case OutOfMemoryError noBuffer -> TcpPairError.outOfMemory(noBuffer);
            case Error error -> throw error;
            default -> (TcpPairError) thrown;
        };
    }

    private static MethodHandle find(String name, Class<?>... parameters) {
        try {
            return MethodHandles.lookup()
                    .findVirtual(IwarpStream.class, name, MethodType.methodType(boolean.class, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("IwarpStream has no method " + name, e);
        }
    }
}
