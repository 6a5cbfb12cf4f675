package weft.device.internal;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the remote accesses to a region that are in progress, so that closing it can wait for them. Thread-safe. */
public final class PinCount {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final AtomicInteger pins = new AtomicInteger();

    /** Begins one copy or non-blocking system call, and returns false if the region is closed. Either way, unpin. */
    public boolean pin() {
        return pins.getAndIncrement() >= 0;
    }

    public void unpin() {
        pins.decrementAndGet();
    }

    /** Refuses further pins, and waits for those that are held. Returns whether this was the first call. */
    public boolean close() {
        boolean first = pins.getAndUpdate(count -> count | CLOSED) >= 0;
        while (pins.get() != CLOSED) {
            Thread.yield();
        }
        return first;
    }
}
