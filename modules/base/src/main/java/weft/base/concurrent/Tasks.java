package weft.base.concurrent;

/** Runs handlers and callbacks on a thread that other connections depend on. */
public final class Tasks {
    private Tasks() {}

    /** Runs a task, and logs whatever it throws, because one connection's bug must not stop the thread. */
    public static void runSafely(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            report(e);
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
