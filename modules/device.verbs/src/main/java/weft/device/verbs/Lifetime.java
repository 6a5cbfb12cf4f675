package weft.device.verbs;

import java.util.concurrent.atomic.AtomicInteger;
import weft.device.DeviceException;
import weft.device.Fault;

/**
 * Keeps a native object until its owner has closed it and nothing uses it, so that closing in the wrong order, or during
 * a call on another thread, cannot crash the JVM. Thread-safe.
 */
final class Lifetime {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final AtomicInteger usersAndClosed = new AtomicInteger();
    private final String name;
    private final Runnable destroy;

    /** Something to do with the object. */
    interface Use<T> {
        T run() throws DeviceException;
    }

    Lifetime(String name, Runnable destroy) {
        this.name = name;
        this.destroy = destroy;
    }

    /** Adds a user, unless the object has been closed. */
    boolean tryRetain() {
        return usersAndClosed.getAndUpdate(state -> state < 0 ? state : state + 1) >= 0;
    }

    /** Makes something that depends on the object, and that calls {@link #release} at its own end. */
    <T> T derive(Use<T> make) throws DeviceException {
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
    <T> T borrow(Use<T> use) throws DeviceException {
        T result = derive(use);
        release();
        return result;
    }

    void release() {
        if (usersAndClosed.decrementAndGet() == CLOSED) {
            destroy.run();
        }
    }

    void close() {
        if (usersAndClosed.getAndUpdate(state -> state | CLOSED) == 0) {
            destroy.run();
        }
    }
}
