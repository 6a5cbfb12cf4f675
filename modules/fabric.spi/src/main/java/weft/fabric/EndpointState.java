package weft.fabric;

/** The state of an {@link Endpoint}. States are only ever entered in this order, and the last two are final. */
public enum EndpointState {
    /** Being set up. */
    CONNECTING,
    /** Up, though one direction of a stream may be shut. */
    CONNECTED,
    /** The peer has closed, or both directions are shut. What arrived can still be received. */
    DISCONNECTED,
    /** Closed by the program, and still delivering what it had accepted. */
    CLOSING,
    /** Closed, with everything delivered that the peer would take. */
    CLOSED,
    /** Ended by {@link Endpoint#failure}. What arrived can still be received. The program still has to close it. */
    FAILED
}
