package weft.device.sim.world;

/** The simulator's own copy of the public {@code Hazard}, which describes each constant and is matched by name. */
public enum SimHazard {
    DELAYS,
    SLOW_THREADS,
    REORDERED_COMPLETIONS,
    SPURIOUS_WAKE_UPS,
    RECEIVER_NOT_READY,
    DECLINED_INLINES,
    SMALL_QUEUES,
    STALLED_SOCKETS,
    DOUBLED_DATAGRAMS,
    REORDERED_DATAGRAMS,
    LOST_DATAGRAMS,
    LOST_ACKNOWLEDGEMENTS,
    REFUSED_REGISTRATIONS,
    BROKEN_PAIRS,
    RESET_SOCKETS
}
