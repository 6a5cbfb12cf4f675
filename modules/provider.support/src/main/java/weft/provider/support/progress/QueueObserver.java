package weft.provider.support.progress;

/** Hears of a queue's life, away from the data path and with no lock held. */
public interface QueueObserver {
    /** For a simulation, whose course nothing outside it may change. */
    QueueObserver NONE = new QueueObserver() {};

    /** The program has used the queue in the last few milliseconds. Called on the host's thread. */
    default void onUsed() {}

    /** The calling thread has been parked for this long. */
    default void onSlept(long nanos) {}
}
