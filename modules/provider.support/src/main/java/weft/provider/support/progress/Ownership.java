package weft.provider.support.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** One thread's ownership of a {@link QueueLock}. Only that thread stores the depth, so a former owner cannot disturb the next. */
public final class Ownership {
    public static final Ownership NOBODY = new Ownership(0);

    private static final VarHandle DEPTH;

    static {
        try {
            DEPTH = MethodHandles.lookup().findVarHandle(Ownership.class, "depth", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    final long thread;
    volatile boolean revoked;
    int depth;

    Ownership(long thread) {
        this.thread = thread;
    }

    /** Takes the lock, if the calling thread is the owner and still may. */
    boolean enter() {
        if (thread != Thread.currentThread().threadId()) {
            return false;
        }
        int before = depth;
        DEPTH.setOpaque(this, before + 1);
        VarHandle.releaseFence(); // HotSpot moves no access across any fence, and on x86 this one costs nothing.
        if (!revoked || before > 0) {
            return true;
        }
        DEPTH.setRelease(this, 0);
        return false;
    }

    boolean isOutside() {
        return (int) DEPTH.getAcquire(this) == 0;
    }
}
