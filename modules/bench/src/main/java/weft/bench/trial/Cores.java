package weft.bench.trial;

import weft.bench.report.Distance;

/** The two cores that contenders run on. A hypervisor places a virtual core anew whenever it wakes. */
public interface Cores {

    /** Measures the present distance between the cores. */
    Distance distance() throws InterruptedException;

    /** Keeps the cores awake, so that they mostly stay where they are. */
    default void hold() {}

    /** Lets the cores sleep for a moment, so that they may move. */
    default void release() throws InterruptedException {}
}
