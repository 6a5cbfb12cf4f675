package weft.provider.support.progress;

/** A condition that changes only under a queue's lock. */
@FunctionalInterface
public interface Awaitable {
    /** Whether the wait is over. The waiter chooses {@code wanted}, so that one object can serve many waits. */
    boolean holds(int wanted);
}
