package weft.device.sim;

import weft.device.Limits;
import weft.device.sim.world.DeviceModel;

/** The kind of device that a {@link Machine} has. */
public enum Personality {
    /**
     * Like TCP: takes any memory, takes large inline posts, reports a peer's end at once, and on some
     * queue pairs makes progress only while the target polls.
     */
    SOFTWARE,
    /**
     * Like an InfiniBand or RoCE adapter: takes only registered memory and small inline posts, pads private data, fetches a read's bytes late, and
     * learns that a peer's queue pair has gone only when the retries of a send run out.
     */
    INFINIBAND,
    /** Like an iWARP adapter: as {@link #INFINIBAND}, without immediate data, atomics, padding or the promise that a completed send has arrived. */
    IWARP,
    /** Like shared memory: as {@link #SOFTWARE}, with frame rings, which no fault of the network affects. */
    SHARED_MEMORY;

    DeviceModel model() {
        return new DeviceModel(
                this == INFINIBAND || this == IWARP,
                this == SHARED_MEMORY,
                this == INFINIBAND,
                this != IWARP,
                this::limits);
    }

    private Limits limits(int queueDepth) {
        return switch (this) {
            case SOFTWARE, SHARED_MEMORY -> new Limits(queueDepth, 256, 1 << 30, 4096, 16, 256, 256, true, true, true);
            case INFINIBAND -> new Limits(queueDepth, 64, 1 << 30, 1024, 16, 56, 148, true, true, false);
            case IWARP -> new Limits(queueDepth, 64, 1 << 30, 1024, 8, 255, 255, false, false, false);
        };
    }
}
