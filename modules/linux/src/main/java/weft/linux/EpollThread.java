package weft.linux;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Tasks;

/**
 * A daemon thread that sleeps in epoll and calls a handler for each ready descriptor, always with no lock held.
 * Serving events allocates nothing. Thread-safe.
 */
public final class EpollThread implements AutoCloseable {
    private static final long WAKE_UP_TOKEN = -1;

    private final Epoll epoll;
    private final int wakeUpFd;
    private final Thread thread;
    private @Nullable Handler[] handlers = new Handler[64];
    private volatile boolean closed;

    /** Told of a descriptor's events. Calls can be spurious, or come just after {@link #forget}. */
    public interface Handler {
        /** Takes a combination of {@link Epoll}'s flags. Must not wait for long. */
        void onReady(int events);
    }

    private EpollThread(String name, Epoll epoll, int wakeUpFd) {
        this.epoll = epoll;
        this.wakeUpFd = wakeUpFd;
        thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
    }

    /** Starts the thread, which holds two descriptors. */
    public static EpollThread start(String name) throws SystemCallException {
        Epoll epoll = new Epoll();
        int wakeUpFd = -1;
        try {
            wakeUpFd = EventFd.create();
            // Each signal is an edge, so the descriptor is never cleared.
            epoll.add(wakeUpFd, Epoll.READABLE | Epoll.EDGE, WAKE_UP_TOKEN);
            EpollThread started = new EpollThread(name, epoll, wakeUpFd);
            started.thread.start();
            return started;
        } catch (SystemCallException | RuntimeException | Error e) {
            Linux.close(wakeUpFd);
            epoll.close();
            throw e;
        }
    }

    /** Starts to watch a descriptor for a combination of {@link Epoll}'s flags. */
    public synchronized void watch(int descriptor, int events, Handler handler) throws SystemCallException {
        if (closed) {
            throw new SystemCallException("epoll_ctl", Errno.EBADF);
        }
        epoll.add(descriptor, events, descriptor);
        if (descriptor >= handlers.length) {
            handlers = Arrays.copyOf(handlers, descriptor * 2);
        }
        handlers[descriptor] = handler;
    }

    /** Changes what a watched descriptor is watched for. */
    public synchronized void change(int descriptor, int events) throws SystemCallException {
        if (!closed) {
            epoll.modify(descriptor, events, descriptor);
        }
    }

    /** Stops watching a descriptor. Call this before closing the descriptor. */
    public synchronized void forget(int descriptor) {
        if (!closed && descriptor >= 0 && descriptor < handlers.length && handlers[descriptor] != null) {
            handlers[descriptor] = null;
            epoll.remove(descriptor);
        }
    }

    /** Ends the thread, waiting up to five seconds. Closes no watched descriptor. */
    @Override
    public void close() {
        synchronized (this) {
            if (!closed) {
                closed = true;
                EventFd.signal(wakeUpFd);
            }
        }
        Tasks.join(thread);
    }

    private void run() {
        try {
            while (!closed) {
                int count = epoll.await(-1);
                for (int i = 0; i < count; i++) {
                    serve(epoll.token(i), epoll.events(i));
                }
            }
        } catch (SystemCallException e) {
            Tasks.report(e);
        } finally {
            synchronized (this) {
                closed = true;
                Linux.close(wakeUpFd);
                epoll.close();
            }
        }
    }

    private void serve(long token, int events) {
        Handler handler;
        synchronized (this) {
            handler = token == WAKE_UP_TOKEN ? null : handlers[(int) token];
        }
        try {
            if (handler != null) {
                handler.onReady(events);
            }
        } catch (RuntimeException | Error e) {
            Tasks.report(e);
        }
    }
}
