package weft.provider.support.progress;

/** A condition that changes only under a queue's lock. */
@FunctionalInterface
public interface Awaitable {
    /** Whether the wait is over. The argument is the waiter's own, so that one object serves many waits. */
    boolean holds(int wanted);
}
