package weft.provider.support.progress;

/** Is told when a queue is used or slept on. Called off the data path, with no lock held unless a method says so. */
public interface QueueObserver {
    /** The observer of a simulated fabric, where monitoring must not change the order of events. */
    QueueObserver NONE = new QueueObserver() {};

    /** The program has used the queue in the last few milliseconds. Called on the host's thread. */
    default void onUsed() {}

    /** The calling thread has been parked for this long. */
    default void onSlept(long nanos) {}

    /** A wait for traffic has stopped spinning, and is about to sleep. Called with the queue's lock. */
    default void onSleep() {}

    /** There was traffic when that sleep ended. Called with the queue's lock. */
    default void onWokenUp() {}
}
