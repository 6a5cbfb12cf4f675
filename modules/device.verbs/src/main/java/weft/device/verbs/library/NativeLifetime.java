package weft.device.verbs.library;

import java.util.concurrent.atomic.AtomicInteger;
import weft.device.DeviceException;
import weft.device.Fault;

/**
 * Keeps a native object until its owner has closed it and nothing uses it, so that closing in the wrong order, or during
 * a call on another thread, cannot crash the JVM. Thread-safe.
 */
public final class NativeLifetime {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final AtomicInteger usersAndClosed = new AtomicInteger();
    private final String name;
    private final Runnable destroy;

    /** An action that needs the native object. */
    public interface Use<T> {
        T run() throws DeviceException;
    }

    public NativeLifetime(String name, Runnable destroy) {
        this.name = name;
        this.destroy = destroy;
    }

    /** Adds a user, unless the object has been closed. */
    public boolean tryRetain() {
        return usersAndClosed.getAndUpdate(state -> state < 0 ? state : state + 1) >= 0;
    }

    /** Creates a dependent object, which must call {@link #release} when it is destroyed. */
    public <T> T derive(Use<T> make) throws DeviceException {
        if (!tryRetain()) {
            throw new DeviceException(Fault.UNAVAILABLE, name + " has been closed");
        }
        try {
            return make.run();
        } catch (DeviceException | RuntimeException | Error e) {
            release();
            throw e;
        }
    }

    /** Uses the object for the length of a call. */
    public <T> T borrow(Use<T> use) throws DeviceException {
        T result = derive(use);
        release();
        return result;
    }

    public void release() {
        if (usersAndClosed.decrementAndGet() == CLOSED) {
            destroy.run();
        }
    }

    public void close() {
        if (usersAndClosed.getAndUpdate(state -> state | CLOSED) == 0) {
            destroy.run();
        }
    }
}
