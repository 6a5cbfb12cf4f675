package weft.fabric;

/** What an endpoint carries. Both ends must agree. */
public enum EndpointKind {
    /** Whole messages, reliably and in order. */
    MESSAGE,
    /** Bytes, reliably and in order. */
    STREAM,
    /** Whole messages that may be lost, doubled or reordered. */
    DATAGRAM
}
