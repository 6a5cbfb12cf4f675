package weft.linux;

import java.util.concurrent.atomic.AtomicBoolean;

/** Full fences that the kernel runs on the cores of other threads. Thread-safe. */
public final class Membarrier {
    private static final int GLOBAL_EXPEDITED = 1 << 1;
    private static final int REGISTER_GLOBAL_EXPEDITED = 1 << 2;
    private static final int PRIVATE_EXPEDITED = 1 << 3;
    private static final int REGISTER_PRIVATE_EXPEDITED = 1 << 4;

    private static final AtomicBoolean ASKED = new AtomicBoolean();
    private static volatile boolean registered;

    private Membarrier() {}

    /**
     * Whether this process can issue both barriers, and is subject to those of other processes. The first call starts
     * the registration on a thread of its own, because the kernel takes tens of milliseconds over it.
     */
    public static boolean isRegistered() {
        if (!registered && !ASKED.get() && ASKED.compareAndSet(false, true)) {
            Thread.ofPlatform().daemon().name("weft-membarrier").start(Membarrier::register);
        }
        return registered;
    }

    private static void register() {
        registered = call(REGISTER_PRIVATE_EXPEDITED)
                && call(REGISTER_GLOBAL_EXPEDITED)
                && call(PRIVATE_EXPEDITED)
                && call(GLOBAL_EXPEDITED);
    }

    /** Fences every running thread of this process. */
    public static void fenceProcess() {
        insist(PRIVATE_EXPEDITED);
    }

    /** Fences every running thread of every registered process on the host. */
    public static void fenceHost() {
        insist(GLOBAL_EXPEDITED);
    }

    private static void insist(int command) {
        if (!call(command)) {
            throw new IllegalStateException("the kernel refused a membarrier call that it had allowed before");
        }
    }

    private static boolean call(int command) {
        return Syscall.MEMBARRIER.invokeBare(command, 0, 0, 0, 0) == 0;
    }
}
