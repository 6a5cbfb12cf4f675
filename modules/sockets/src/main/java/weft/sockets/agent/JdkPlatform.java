package weft.sockets.agent;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketImpl;
import java.nio.channels.spi.SelectorProvider;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import weft.sockets.route.JdkSockets;

/**
 * The few things that only the JDK's internals give. They are opened to a class loader made for the purpose, so the
 * program gains no access that it did not have.
 */
final class JdkPlatform implements JdkSockets {
    /** The last of the JDK's own shutdown slots. The program's hooks all run in slot 1. */
    private static final int LAST_SHUTDOWN_SLOT = 9;

    private final SelectorProvider channels;
    private final MethodHandle newSocketImpl;
    private final MethodHandle registerShutdownHook;

    /** Loaded a second time, to be the one class that may see the internals. */
    public static final class Key {
        private Key() {}

        public static MethodHandles.Lookup lookup() {
            return MethodHandles.lookup();
        }
    }

    /** Defines {@link Key} from its bytes, which may lie in a jar or in a runtime image. */
    private static final class KeyLoader extends ClassLoader {
        KeyLoader() {
            super(null);
        }

        Class<?> defineKey() throws IOException {
            String name = Key.class.getName();
            try (InputStream file = Key.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    private JdkPlatform(MethodHandles.Lookup key) throws ReflectiveOperationException {
        Class<?> accessType = key.findClass("jdk.internal.access.JavaLangAccess");
        Object access = call(
                key.unreflect(key.findClass("jdk.internal.access.SharedSecrets").getMethod("getJavaLangAccess")));
        channels = (SelectorProvider) call(key.unreflect(
                key.findClass("sun.nio.ch.DefaultSelectorProvider").getMethod("get")));
        newSocketImpl = key.findConstructor(
                key.findClass("sun.nio.ch.NioSocketImpl"), MethodType.methodType(void.class, boolean.class));
        registerShutdownHook = key.unreflect(
                        accessType.getMethod("registerShutdownHook", int.class, boolean.class, Runnable.class))
                .bindTo(access);
        // What --enable-native-access=ALL-UNNAMED does. That flag would keep an old JVM from starting at all.
        call(key.unreflect(accessType.getMethod("addEnableNativeAccessToAllUnnamed")), access);
    }

    static JdkPlatform unlock(Instrumentation instrumentation) throws ReflectiveOperationException, IOException {
        Class<?> key = new KeyLoader().defineKey();
        Set<Module> holder = Set.of(key.getModule());
        Map<String, Set<Module>> exports = Map.of("sun.nio.ch", holder, "jdk.internal.access", holder);
        instrumentation.redefineModule(Object.class.getModule(), Set.of(), exports, Map.of(), Set.of(), Map.of());
        return new JdkPlatform((MethodHandles.Lookup) key.getMethod("lookup").invoke(null));
    }

    @Override
    public SelectorProvider channels() {
        return channels;
    }

    @Override
    public Socket socket() throws IOException {
        return new Socket((SocketImpl) call(newSocketImpl, false)) {};
    }

    @Override
    public ServerSocket serverSocket() {
        return new ServerSocket((SocketImpl) call(newSocketImpl, true)) {};
    }

    @Override
    public void atExit(Consumer<Boolean> action) {
        Runnable last = () -> action.accept(true);
        try {
            call(registerShutdownHook, LAST_SHUTDOWN_SLOT, false, last);
        } catch (InternalError slotTaken) {
            JdkSockets.super.atExit(action);
        }
    }

    private static Object call(MethodHandle handle, Object... arguments) {
        try {
            return handle.invokeWithArguments(arguments);
        } catch (RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable undeclared) {
            throw new AssertionError(undeclared);
        }
    }
}
