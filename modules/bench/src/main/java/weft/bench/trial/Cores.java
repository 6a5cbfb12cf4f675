package weft.bench.trial;

import weft.bench.report.Distance;

/** The two cores that contenders run on. A hypervisor places a virtual core anew whenever it wakes. */
public interface Cores {

    /** How far apart they are just now. */
    Distance distance() throws InterruptedException;

    /** Keeps them awake, so that they mostly stay where they are. */
    default void hold() {}

    /** Lets them sleep for a moment, so that they may move. */
    default void release() throws InterruptedException {}
}
