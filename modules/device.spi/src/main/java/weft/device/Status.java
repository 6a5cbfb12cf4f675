package weft.device;

/** Why an operation or a queue pair failed. */
public enum Status {
    /** The queue pair was already in the error state. */
    FLUSHED("the queue pair had already failed"),
    /** The message was longer than the receive, or than the device allows. */
    LOCAL_LENGTH("a message was longer than its buffer"),
    /** The local key or bounds of a buffer were wrong, or its memory was gone. */
    LOCAL_PROTECTION("a local buffer was not registered, has been freed, or maps a file that has been truncated"),
    /** The remote key, bounds or rights were wrong. */
    REMOTE_ACCESS("remote memory was named with a wrong key, range or right"),
    /** The peer could not take the operation: its receive was too short, or an atomic was misaligned. */
    REMOTE_INVALID("the peer could not take the operation"),
    /** The peer had no receive posted, and the retries ran out. */
    RECEIVER_NOT_READY("the peer had no receive posted"),
    /** The peer's queue pair is gone or silent. */
    PEER_GONE("the peer has gone or stopped answering"),
    /** The peer sent something that the device's own protocol forbids. */
    PROTOCOL("the peer broke the device's protocol"),
    /** The adapter failed, was removed or lost its link. */
    DEVICE_FAILED("the device failed");

    private final String description;

    Status(String description) {
        this.description = description;
    }

    /** The cause as a clause for an error message. */
    public String description() {
        return description;
    }
}
