package weft.fuzz;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.ControlDatagrams;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.DatagramPair;
import weft.device.Device;
import weft.device.Host;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.ReliablePair;

/**
 * Stands between a provider and its simulated device, and replaces what the provider sends with the input's next bytes:
 * private data, control sockets' bytes, the start of each message, write and datagram, and immediate data. It also
 * records what passes, so a run without input yields a seed from the real encoders.
 */
final class Tape {
    private static final int MOST_OF_A_PAYLOAD = 256;
    private static final Set<Class<?>> FOLLOWED = Set.of(
            Host.class,
            ControlListener.class,
            ControlSocket.class,
            ControlDatagrams.class,
            Device.class,
            Adapter.class,
            ProtectionDomain.class,
            ConnectionId.class,
            ReliablePair.class,
            DatagramPair.class);

    private final ByteBuffer input;
    private final ByteArrayOutputStream recording = new ByteArrayOutputStream();
    private final IdentityHashMap<Object, Object> proxies = new IdentityHashMap<>();

    Tape(byte[] input) {
        this.input = ByteBuffer.wrap(input);
    }

    byte[] recording() {
        return recording.toByteArray();
    }

    <T> T tap(Class<T> type, Object real) {
        return type.cast(proxies.computeIfAbsent(real, _ -> {
            // One object may be a device and its adapter.
            Class<?>[] types = Stream.concat(Stream.of(type), FOLLOWED.stream().filter(it -> it.isInstance(real)))
                    .distinct()
                    .toArray(Class<?>[]::new);
            return Proxy.newProxyInstance(type.getClassLoader(), types, new Tap(real));
        }));
    }

    private final class Tap implements InvocationHandler {
        private final Object real;

        Tap(Object real) {
            this.real = real;
        }

        @Override
        public @Nullable Object invoke(Object self, Method method, Object @Nullable [] given) throws Throwable {
            Object[] arguments = given == null ? new Object[0] : given;
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = pass(arguments[i]);
            }
            if (method.getName().equals("send") || method.getName().equals("write")) {
                replacePayload(real, arguments);
            }
            try {
                Object result = method.invoke(real, arguments);
                return result != null && FOLLOWED.contains(method.getReturnType())
                        ? tap(method.getReturnType(), result)
                        : result;
            } catch (InvocationTargetException e) {
                throw Objects.requireNonNull(e.getCause());
            }
        }
    }

    @SuppressWarnings("unchecked") // The only consumer in the device's interfaces is that of connection requests.
    private Object pass(Object argument) {
        if (argument instanceof Proxy && Proxy.getInvocationHandler(argument) instanceof Tap tap) {
            return tap.real;
        }
        if (argument instanceof Consumer<?> onRequest) {
            return (Consumer<ConnectionId>)
                    id -> ((Consumer<ConnectionId>) onRequest).accept(tap(ConnectionId.class, id));
        }
        if (argument instanceof byte[] privateData) {
            byte[] copy = privateData.clone();
            replace(MemorySegment.ofArray(copy));
            return copy;
        }
        return argument;
    }

    private void replacePayload(Object sender, Object[] arguments) {
        if (arguments[0] instanceof ByteBuffer bytes) {
            replace(MemorySegment.ofBuffer(bytes));
            return;
        }
        int length = Math.min((int) arguments[3], MOST_OF_A_PAYLOAD);
        if (length > 0) {
            replace(((MemorySegment) arguments[1]).asSlice((long) arguments[2], length));
        }
        int last = arguments.length - 1;
        if (sender instanceof ReliablePair && ((int) arguments[last - 1] & Post.IMMEDIATE) != 0) {
            int[] immediate = {(int) arguments[last]};
            replace(MemorySegment.ofArray(immediate));
            arguments[last] = immediate[0];
        }
    }

    private void replace(MemorySegment outgoing) {
        byte[] bytes = new byte[(int) Math.min(outgoing.byteSize(), input.remaining())];
        input.get(bytes);
        outgoing.copyFrom(MemorySegment.ofArray(bytes));
        recording.writeBytes(outgoing.toArray(JAVA_BYTE));
    }
}
