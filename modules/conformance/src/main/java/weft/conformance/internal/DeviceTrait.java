package weft.conformance.internal;

/** Something that a test needs of a device. No run of the test is generated for a device that lacks it. */
public enum DeviceTrait {
    /** Real threads, time and descriptors, which the simulator does not have. */
    REAL,
    /** The promises that only {@code shm} makes. */
    SHARED_MEMORY,
    IMMEDIATE_DATA,
    ATOMICS,
    /** Buffers need not be registered. */
    ANY_MEMORY,
    /** Buffers must be registered. */
    REGISTERED_MEMORY,
    // The rest are the adapter's features of the same names.
    EXCHANGED_ADDRESSES,
    DATAGRAMS,
    SHARED_RECEIVES,
    NOT_READY_RETRIES,
    ACKNOWLEDGED_SENDS
}
