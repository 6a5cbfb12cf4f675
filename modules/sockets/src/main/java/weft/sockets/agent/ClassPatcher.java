package weft.sockets.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Settings;
import weft.sockets.route.Router;
import weft.sockets.route.SocketSettings;

/**
 * Picks out the few classes that get a {@link Hook} as they load. Netty's are known by the ends of their names, which
 * shading keeps. Every class of the program passes here, so the choice loads nothing and allocates nothing.
 * Unlike {@link JdkPatches}, it stays installed, since a program may load Netty at any time.
 */
final class ClassPatcher implements ClassFileTransformer {
    private static volatile @Nullable Router router;

    private final Instrumentation instrumentation;
    private final boolean watchesSockets;
    private final boolean reachesChildren;

    private ClassPatcher(Instrumentation instrumentation, Settings settings) {
        this.instrumentation = instrumentation;
        watchesSockets = settings.get(SocketSettings.VERBOSE) || settings.get(SocketSettings.REQUIRE);
        reachesChildren = settings.get(SocketSettings.CHILDREN);
    }

    static void install(Instrumentation instrumentation, Router shared) {
        router = shared;
        ClassPatcher patcher = new ClassPatcher(instrumentation, Settings.of(Map.of()));
        if (patcher.reachesChildren) {
            for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
                if (loaded.getName().equals("java.lang.ProcessBuilder")) {
                    shared.journal()
                            .warn(
                                    "child JVMs run on TCP, since an earlier agent has used processes; put Weft's -javaagent first");
                }
            }
        }
        instrumentation.addTransformer(patcher);
    }

    static Router router() {
        return Objects.requireNonNull(router);
    }

    @Override
    public byte @Nullable [] transform(
            Module module,
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        Patch patch = name == null ? null : loader == null ? forJdk(name) : forNetty(name);
        if (patch == null) {
            return null;
        }
        try {
            // Weft is a named module in the image's JVM.
            Map<String, Set<Module>> exports = Map.of(Hook.class.getPackageName(), Set.of(module));
            instrumentation.redefineModule(Hook.class.getModule(), Set.of(), exports, Map.of(), Set.of(), Map.of());
            return patch.applyTo(bytes, loader);
        } catch (RuntimeException | LinkageError e) {
            router().journal().warn("cannot adapt " + name + ", which is left as it is: " + e);
            return null;
        }
    }

    private @Nullable Patch forJdk(String name) {
        if (reachesChildren && name.equals("java/lang/ProcessBuilder")) {
            return Patch.processStart();
        } else if (!watchesSockets) {
            return null;
        } else if (name.equals("sun/nio/ch/UnixAsynchronousSocketChannelImpl")) {
            // At this place an exception fails the connect's future, and is not thrown at the caller.
            return Patch.beforeCall("implConnect", "connect", Hook.CONNECT);
        } else if (name.equals("sun/nio/ch/AsynchronousServerSocketChannelImpl")) {
            return Patch.beforeCall("bind", "bind", Hook.LISTEN);
        }
        return null;
    }

    private @Nullable Patch forNetty(String name) {
        if (name.endsWith("/channel/epoll/Epoll")
                || name.endsWith("/channel/uring/IoUring")
                || name.endsWith("/channel/uring/IOUring")) {
            return Patch.availability();
        } else if (!watchesSockets) {
            return null;
        } else if (name.endsWith("/channel/epoll/AbstractEpollChannel$AbstractEpollUnsafe")
                || name.endsWith("UringChannel$AbstractUringUnsafe")) {
            return Patch.atStart("connect", Hook.CONNECT);
        } else if (name.endsWith("/channel/epoll/EpollServerSocketChannel")
                || name.endsWith("UringServerSocketChannel")) {
            return Patch.atStart("doBind", Hook.LISTEN);
        }
        return null;
    }
}
