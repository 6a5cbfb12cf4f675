package weft.device.sim;

import weft.device.Fault;

/** A kind of fault. The seed decides when each {@linkplain Simulation#inject injected} hazard strikes. */
public enum Hazard {
    /** Some packets take up to a thousand times as long as usual. */
    DELAYS(true),
    /** Background tasks, timers and wake-ups run up to 2 ms late. */
    SLOW_THREADS(true),
    /** A poll serves queue pairs, and the two directions of each, in any order, and may stop early. */
    REORDERED_COMPLETIONS(true),
    /** Waiting threads wake for no reason. */
    SPURIOUS_WAKE_UPS(true),
    /** A receiver seems not to be ready, to a sender that retries for ever. */
    RECEIVER_NOT_READY(true),
    /** A software device declines inline posts beyond its guaranteed limit. Hardware always does. */
    DECLINED_INLINES(true),
    /** Adapters that are opened from now on have queues of only 16 to 64 entries. */
    SMALL_QUEUES(true),
    /** Control sockets read and write only a part of what they could, and pause for up to 50 ms. */
    STALLED_SOCKETS(true),
    /** Datagrams arrive twice. */
    DOUBLED_DATAGRAMS(true),
    /** Datagrams overtake each other. */
    REORDERED_DATAGRAMS(true),
    /** Datagrams are lost. */
    LOST_DATAGRAMS(false),
    /** An acknowledgement is lost. If the peer then destroys its queue pair, an operation that arrived fails. */
    LOST_ACKNOWLEDGEMENTS(false),
    /** Allocating or registering memory fails with {@link Fault#NO_RESOURCES}. */
    REFUSED_REGISTRATIONS(false),
    /** The adapter breaks a queue pair in the middle of its work. */
    BROKEN_PAIRS(false),
    /** Control sockets are reset. */
    RESET_SOCKETS(false);

    private final boolean harmless;

    Hazard(boolean harmless) {
        this.harmless = harmless;
    }

    /** Whether a correct protocol hides this completely, so that no operation may fail because of it. */
    public boolean harmless() {
        return harmless;
    }
}
