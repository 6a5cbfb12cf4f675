package weft.device;

import java.util.concurrent.locks.Lock;

/** One port of one adapter. Objects made from different adapters cannot be combined. Thread-safe. */
public interface Adapter {
    /** What this adapter can do. */
    Limits limits();

    /** Whether this adapter has a feature. */
    default boolean offers(Feature feature) {
        return true;
    }

    /** Whether queues and regions count against a small limit on locked memory, so that defaults should be small. */
    default boolean isMemoryScarce() {
        return false;
    }

    /** The most heap and direct memory that a peer can make one reliable queue pair hold, besides its queues. */
    default long heapPerPair() {
        return 0;
    }

    /** Creates a scope for memory keys. */
    ProtectionDomain createDomain() throws DeviceException;

    /**
     * Creates a completion queue. It grows with the queue pairs attached to it, so it cannot overflow. It should be
     * cheap: a program may have one for each of 10,000 connections.
     *
     * @param guard the re-entrant lock described in the package's documentation; it supports no conditions
     * @param wakeUp see {@link WorkQueue#arm}
     */
    WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException;
}
