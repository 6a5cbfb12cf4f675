package weft.provider.scm;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;

/** A device whose control sockets are watched, and can be made to fail. */
final class Tap implements DeviceProvider {
    /** Each accept that returned a socket, and each read, in order. */
    final List<String> calls = Collections.synchronizedList(new ArrayList<>());

    final ConcurrentLinkedDeque<Socket> sockets = new ConcurrentLinkedDeque<>();
    final AtomicInteger acceptTries = new AtomicInteger();
    final AtomicInteger timers = new AtomicInteger();
    volatile Supplier<IOException> acceptFailure = () -> null;
    volatile IOException writeFailure;
    volatile Host host;

    private final DeviceProvider device;

    Tap(DeviceProvider device) {
        this.device = device;
    }

    long openSockets() {
        return sockets.stream().filter(socket -> !socket.closed).count();
    }

    @Override
    public String name() {
        return device.name();
    }

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public Device open(Host tapped, Settings settings) throws DeviceException {
        return device.open(host, settings);
    }

    @Override
    public Host openHost(Settings settings) throws DeviceException {
        host = device.openHost(settings);
        return (Host) Proxy.newProxyInstance(
                Host.class.getClassLoader(), new Class<?>[] {Host.class}, (_, method, arguments) -> {
                    try {
                        return switch (method.getName()) {
                            case "schedule" -> schedule((Long) arguments[0], (Runnable) arguments[1]);
                            case "connect" -> new Socket((ControlSocket) method.invoke(host, arguments));
                            case "listen" -> new Listening((ControlListener) method.invoke(host, arguments));
                            default -> method.invoke(host, arguments);
                        };
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    private Host.Timer schedule(long nanos, Runnable task) {
        AtomicBoolean pending = new AtomicBoolean(true);
        Runnable forget = () -> timers.addAndGet(pending.getAndSet(false) ? -1 : 0);
        timers.incrementAndGet();
        Host.Timer timer = host.schedule(nanos, () -> {
            forget.run();
            task.run();
        });
        return () -> {
            forget.run();
            timer.cancel();
        };
    }

    private final class Listening implements ControlListener {
        private final ControlListener real;

        Listening(ControlListener real) {
            this.real = real;
        }

        @Override
        public ControlSocket accept() throws IOException {
            acceptTries.incrementAndGet();
            IOException failure = acceptFailure.get();
            if (failure != null) {
                throw failure;
            }
            ControlSocket socket = real.accept();
            if (socket == null) {
                return null;
            }
            calls.add("accept");
            return new Socket(socket);
        }

        @Override
        public InetSocketAddress address() {
            return real.address();
        }

        @Override
        public void pause(boolean paused) {
            real.pause(paused);
        }

        @Override
        public void close() {
            real.close();
        }
    }

    final class Socket implements ControlSocket {
        private final ControlSocket real;
        private Runnable onReady = () -> {};
        private IOException failure;
        private boolean ended;
        private volatile boolean closed;

        Socket(ControlSocket real) {
            this.real = real;
            sockets.add(this);
        }

        /** Fails every later call, or with null ends the input. Like a selector, it reports that more than once. */
        void breakWith(IOException cause) {
            failure = cause;
            ended = true;
            host.execute(onReady);
            host.execute(onReady);
        }

        private void check() throws IOException {
            if (failure != null) {
                throw failure;
            }
        }

        @Override
        public void watch(boolean readable, boolean writable, Runnable action) {
            onReady = action;
            real.watch(readable, writable, action);
            if (ended) {
                host.execute(action);
            }
        }

        @Override
        public boolean finishConnect() throws IOException {
            check();
            return real.finishConnect();
        }

        @Override
        public int read(ByteBuffer target) throws IOException {
            calls.add("read");
            check();
            return ended ? -1 : real.read(target);
        }

        @Override
        public int write(ByteBuffer source) throws IOException {
            check();
            if (writeFailure != null) {
                throw writeFailure;
            }
            return real.write(source);
        }

        @Override
        public InetSocketAddress localAddress() {
            return real.localAddress();
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return real.remoteAddress();
        }

        @Override
        public void close() {
            closed = true;
            real.close();
        }
    }
}
