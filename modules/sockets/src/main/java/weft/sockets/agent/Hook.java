package weft.sockets.agent;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.ForeignSockets;

/** What patched classes call. Each constant says what its two arguments are. */
public enum Hook implements BiFunction<Object, @Nullable Object, @Nullable Object> {
    /** A native transport's class, and its answer, which the result replaces. */
    IS_AVAILABLE,
    /** A native transport's class, and its answer, which the result replaces. */
    UNAVAILABILITY_CAUSE,
    /** A native transport's class, and nothing. */
    ENSURE_AVAILABILITY,
    /** A channel that Weft does not carry, and its server's address. */
    CONNECT,
    /** A server channel that Weft does not carry, and its address. */
    LISTEN,
    /** A new process's command and environment. The result replaces the environment. */
    CHILD_ENVIRONMENT,
    /** A new process's command and environment. The result replaces the command. */
    CHILD_COMMAND;

    @Override
    @SuppressWarnings("unchecked") // The environment is a ProcessBuilder's.
    public @Nullable Object apply(Object subject, @Nullable Object value) {
        return switch (this) {
            case IS_AVAILABLE ->
                Boolean.TRUE.equals(value) && !NativeTransport.of(subject).isHiddenFromCaller();
            case UNAVAILABILITY_CAUSE ->
                value == null && NativeTransport.of(subject).isHiddenFromCaller()
                        ? new UnsupportedOperationException(
                                NativeTransport.of(subject).reasonForHiding())
                        : value;
            case ENSURE_AVAILABILITY -> {
                NativeTransport.of(subject).onDemand();
                yield null;
            }
            case CONNECT, LISTEN -> {
                check(subject.getClass().getName(), value == null ? new InetSocketAddress(0) : value);
                yield null;
            }
            case CHILD_ENVIRONMENT -> ChildJvms.environment((String[]) subject, (Map<String, String>) value);
            case CHILD_COMMAND -> ChildJvms.command((String[]) subject, (Map<String, String>) value);
        };
    }

    private void check(String channel, Object address) {
        if (!(address instanceof InetSocketAddress inet) || inet.isUnresolved() || channel.contains("Datagram")) {
            return;
        }
        String why = channel.startsWith("sun.nio.")
                ? "the program uses the JDK's asynchronous channels"
                : "the program insists on Netty's native transport";
        try {
            if (this == CONNECT) {
                ForeignSockets.checkConnect(ClassPatcher.router(), inet, why);
            } else {
                ForeignSockets.checkListen(ClassPatcher.router(), inet, why);
            }
        } catch (IOException refusal) {
            Hook.<RuntimeException>throwUndeclared(refusal);
        }
    }

    /** The patched code expects an {@code IOException} at this place, though {@code apply} cannot declare one. */
    @SuppressWarnings("unchecked")
    private static <T extends Exception> void throwUndeclared(IOException failure) throws T {
        throw (T) failure;
    }
}
