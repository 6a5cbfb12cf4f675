package weft.base.concurrent;

import org.jspecify.annotations.Nullable;

/** Helpers for background threads, which many connections depend on and which have no caller to throw to. */
public final class Tasks {
    private static final long JOIN_MILLIS = 5000;

    private Tasks() {}

    /** Runs a task, and logs whatever it throws, because one connection's bug must not stop the thread. */
    public static void runSafely(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            report(e);
        }
    }

    /** Waits up to five seconds for another thread to end. An interrupt that was already pending stays pending. */
    public static void join(Thread thread) {
        if (thread.equals(Thread.currentThread())) {
            return;
        }
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(JOIN_MILLIS);
        } catch (InterruptedException _) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closes a resource, if there is one, and only logs a failure. */
    public static void closeQuietly(@Nullable AutoCloseable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (Exception e) {
            System.getLogger("weft").log(System.Logger.Level.DEBUG, "closing a resource failed", e);
        }
    }

    /** Logs a failure that has no caller to throw it to. */
    public static void report(Throwable failure) {
        System.getLogger("weft")
                .log(
                        System.Logger.Level.ERROR,
                        "a task on the thread " + Thread.currentThread().getName() + " failed",
                        failure);
    }
}
