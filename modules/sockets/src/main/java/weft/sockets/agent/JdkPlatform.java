package weft.sockets.agent;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketImpl;
import java.nio.channels.Channel;
import java.nio.channels.spi.SelectorProvider;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.JdkSockets;

/** The few things that only the JDK's internals give. */
final class JdkPlatform implements JdkSockets {
    /** Set while the JDK makes an implementation for one of the sockets behind Weft's. */
    private static final ThreadLocal<Boolean> INSIDE = new ThreadLocal<>();

    private final Consumer<AccessibleObject> key;
    private final SelectorProvider channels;
    private final Constructor<? extends SocketImpl> newSocketImpl;

    private static final class KernelSocket extends Socket {
        KernelSocket(SocketImpl implementation) throws IOException {
            super(implementation);
        }
    }

    private static final class KernelServerSocket extends ServerSocket {
        KernelServerSocket(SocketImpl implementation) {
            super(implementation);
        }

        @Override
        public Socket accept() throws IOException {
            INSIDE.set(true);
            try {
                return super.accept();
            } finally {
                INSIDE.remove();
            }
        }
    }

    JdkPlatform(Consumer<AccessibleObject> key) throws ReflectiveOperationException {
        this.key = key;
        Object access = call(Class.forName("jdk.internal.access.SharedSecrets"), "getJavaLangAccess", null);
        // What --enable-native-access=ALL-UNNAMED does. That flag would keep an old JVM from starting at all.
        call(Class.forName("jdk.internal.access.JavaLangAccess"), "addEnableNativeAccessToAllUnnamed", access);
        channels = (SelectorProvider) call(Class.forName("sun.nio.ch.DefaultSelectorProvider"), "get", null);
        newSocketImpl = Class.forName("sun.nio.ch.NioSocketImpl")
                .asSubclass(SocketImpl.class)
                .getConstructor(boolean.class);
        unlock(newSocketImpl);
    }

    /** Has the JDK ask a function for its default socket implementations, once {@link JdkPatches} has let it. */
    void setSocketSource(Function<Boolean, SocketImpl> source) throws ReflectiveOperationException {
        Function<Boolean, @Nullable SocketImpl> outside = server -> INSIDE.get() == null ? source.apply(server) : null;
        unlock(SocketImpl.class.getDeclaredField(JdkPatches.SOCKET_SOURCE)).set(null, outside);
    }

    @Override
    public SelectorProvider channels() {
        return channels;
    }

    @Override
    public Socket socket() throws IOException {
        return new KernelSocket(make(newSocketImpl, false));
    }

    @Override
    public ServerSocket serverSocket() {
        return new KernelServerSocket(make(newSocketImpl, true));
    }

    @Override
    public @Nullable FileDescriptor descriptorOf(Closeable socket) {
        try {
            if (socket instanceof Channel) {
                return (FileDescriptor) call(Class.forName("sun.nio.ch.SelChImpl"), "getFD", socket);
            }
            Class<?> type = socket instanceof Socket ? Socket.class : ServerSocket.class;
            Object implementation = unlock(type.getDeclaredField("impl")).get(socket);
            return (FileDescriptor) call(SocketImpl.class, "getFileDescriptor", implementation);
        } catch (ReflectiveOperationException otherJdk) {
            return null;
        }
    }

    @Override
    public int numberOf(@Nullable FileDescriptor descriptor) {
        try {
            var number = Class.forName("sun.nio.ch.IOUtil").getMethod("fdVal", FileDescriptor.class);
            return descriptor == null ? -1 : (int) unlock(number).invoke(null, descriptor);
        } catch (ReflectiveOperationException otherJdk) {
            return -1;
        }
    }

    private Object call(Class<?> type, String method, @Nullable Object target) throws ReflectiveOperationException {
        return unlock(type.getDeclaredMethod(method)).invoke(target);
    }

    private <T extends AccessibleObject> T unlock(T member) {
        key.accept(member);
        return member;
    }

    /** Calls a constructor that throws no checked exception. */
    static <T> T make(Constructor<? extends T> constructor, Object... arguments) {
        try {
            return constructor.newInstance(arguments);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw new IllegalStateException(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
