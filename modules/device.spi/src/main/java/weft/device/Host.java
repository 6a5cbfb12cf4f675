package weft.device;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.spi.SelectorProvider;
import weft.base.concurrent.PlatformChannels;

/**
 * Everything that protocol code takes from its surroundings: the clock, random numbers, one background thread, sleeping
 * and control sockets. A simulator supplies its own, and so decides every outcome. Thread-safe.
 */
public interface Host extends AutoCloseable {
    /** Opens a host on the real clock and network. Its thread starts with the first task, timer or socket. */
    static Host system() {
        return HostService.PROVIDER.get();
    }

    /**
     * The source of the kernel's own channels and selectors. Devices use it in place of the JVM's default, which under
     * {@code weft run} leads back into Weft.
     */
    static SelectorProvider platformChannels() throws IOException {
        return PlatformChannels.provider();
    }

    /** Monotonic time. */
    long nanoTime();

    /** Microseconds since 1970. */
    long epochMicros();

    /** 64 bits that a peer cannot guess. */
    long randomLong();

    /** Runs a task on the host's thread, after those submitted earlier and never inside this call. It must not block. */
    void execute(Runnable task);

    /** Runs a task on the host's thread after a delay. */
    Timer schedule(long delayNanos, Runnable task);

    /**
     * As {@link #schedule}, but may reuse {@code spent} if that timer ran the same task, and then allocates nothing.
     */
    default Timer scheduleAgain(Timer spent, long delayNanos, Runnable task) {
        return schedule(delayNanos, task);
    }

    /**
     * Suspends the calling thread until it is {@linkplain #unpark unparked} or interrupted, or the time is up; or
     * returns early for no reason. A simulator runs the simulation meanwhile.
     */
    void park(long nanos);

    /** Ends a thread's current or next {@link #park}. */
    void unpark(Thread thread);

    /** Whether time passes by itself, so that spinning and {@linkplain DeviceWait sleeping on a device} can end. */
    boolean realTime();

    /** Finds a host name's or literal's address. It may block, so the host's thread must not call it. */
    InetAddress lookUp(String name) throws UnknownHostException;

    /** Listens for TCP connections, with the largest backlog. {@code onReady} runs while any are waiting. */
    ControlListener listen(InetSocketAddress local, Runnable onReady) throws IOException;

    /** Starts a TCP connection. The caller then {@linkplain ControlSocket#watch watches} for it to become writable. */
    ControlSocket connect(InetSocketAddress remote) throws IOException;

    /** Binds a UDP socket. {@code onReady} runs while datagrams are waiting. */
    ControlDatagrams bind(InetSocketAddress local, Runnable onReady) throws IOException;

    /** Runs the tasks already submitted, drops the timers, closes the sockets and ends the thread. */
    @Override
    void close();

    /** A scheduled task. */
    interface Timer {
        /** Drops the task. From another thread this may come too late, so a task checks that it is still wanted. */
        void cancel();
    }
}
