package weft.sockets.link;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** A background thread that exists only while it has tasks. A process that cannot start it goes on without. */
public final class SocketWorker implements ThreadFactory {
    private static final long IDLE_SECONDS = 10;

    private final String name;
    private final ScheduledThreadPoolExecutor executor;

    /** Starts no thread yet. */
    public SocketWorker(String name) {
        this.name = name;
        executor = new ScheduledThreadPoolExecutor(1, this);
        executor.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        executor.allowCoreThreadTimeOut(true);
    }

    /** Runs a task after a delay. Returns false if there is no thread for it. */
    @SuppressWarnings("FutureReturnValueIgnored") // A task that fails leaves its connection on TCP.
    public boolean schedule(Runnable task, long delayNanos) {
        try {
            executor.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (RejectedExecutionException | OutOfMemoryError noThread) {
            return false;
        }
    }

    @Override
    public Thread newThread(Runnable body) {
        Thread thread = new Thread(null, body, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(SocketWorker.class.getClassLoader());
        return thread;
    }
}
