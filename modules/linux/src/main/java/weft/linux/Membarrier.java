package weft.linux;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Full fences that the kernel runs on the cores of this process's other threads. The command for other processes is left
 * out on purpose: Linux skips a core that was idle when the process registered, or on which one of its threads ended.
 * Thread-safe.
 */
public final class Membarrier {
    private static final int PRIVATE_EXPEDITED = 1 << 3;
    private static final int REGISTER_PRIVATE_EXPEDITED = 1 << 4;

    private static final AtomicBoolean ASKED = new AtomicBoolean();
    private static volatile boolean registered;

    private Membarrier() {}

    /**
     * Whether this process can issue the barrier. The first call starts
     * the registration on a thread of its own, because the kernel takes tens of milliseconds over it.
     */
    public static boolean isRegistered() {
        if (!registered && !ASKED.get() && ASKED.compareAndSet(false, true)) {
            Thread.ofPlatform().daemon().name("weft-membarrier").start(Membarrier::register);
        }
        return registered;
    }

    private static void register() {
        registered = call(REGISTER_PRIVATE_EXPEDITED) && call(PRIVATE_EXPEDITED);
    }

    /** Fences every running thread of this process. */
    public static void fenceProcess() {
        if (!call(PRIVATE_EXPEDITED)) {
            throw new IllegalStateException("the kernel refused a membarrier call that it had allowed before");
        }
    }

    private static boolean call(int command) {
        return Syscall.MEMBARRIER.invokeBare(command, 0, 0, 0, 0) == 0;
    }
}
