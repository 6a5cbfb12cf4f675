package weft.device;

/** Why a call on a device failed. */
public enum Fault {
    /** The device cannot work on this machine, or has been closed. */
    UNAVAILABLE,
    /** The address is not one of this device's. */
    BAD_ADDRESS,
    /** Someone else listens there. */
    ADDRESS_IN_USE,
    /** Nobody listens there on this device. */
    NO_LISTENER,
    /** There is no route to the peer, or it went away or fell silent during set-up. */
    UNREACHABLE,
    /** The system or the peer does not allow it. */
    DENIED,
    /** Memory, locked memory, descriptors or an adapter's limit ran out. */
    NO_RESOURCES,
    /** The peer broke the device's own protocol. */
    PROTOCOL,
    /** Anything else. */
    FAILED
}
