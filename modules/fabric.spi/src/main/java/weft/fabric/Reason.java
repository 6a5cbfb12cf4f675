package weft.fabric;

/** Why something failed. Later releases may add reasons. */
public enum Reason {
    /** No provider or device can do what was asked on this machine. */
    UNAVAILABLE,
    /** The address names an unknown provider, device or host, or is not this machine's to listen on. */
    BAD_ADDRESS,
    /** Another listener has the address. */
    ADDRESS_IN_USE,
    /** Nobody listens at the address. */
    NO_LISTENER,
    /** There is no route to the peer. */
    UNREACHABLE,
    /** The peer rejected the connection. */
    REJECTED,
    /** A deadline passed. */
    TIMED_OUT,
    /** The system, the peer or a region does not allow the operation. */
    ACCESS_DENIED,
    /** Memory, descriptors or a stated limit ran out. */
    NO_RESOURCES,
    /** This side closed the object, or shut this direction. */
    CLOSED,
    /** The peer closed in order, and takes no more. */
    PEER_CLOSED,
    /** The peer died, aborted or fell silent; data may have been lost. */
    CONNECTION_LOST,
    /** The peer broke the protocol. */
    PROTOCOL,
    /** A message was longer than its receive. */
    MESSAGE_TOO_LONG,
    /** A buffer was freed under its operation, or the file that it maps was truncated. */
    BAD_BUFFER,
    /** The adapter failed or was removed. */
    DEVICE_FAILED,
    /** The waiting thread was interrupted. */
    INTERRUPTED
}
