package weft.provider.scm;

/** Where an exchange stands, under DAPL's names. */
enum State {
    /** Waiting for its turn, or for the TCP connection. */
    CONN_PENDING,
    /** The request has been sent. */
    REP_PENDING,
    /** The reply has come, and the queue pairs are being tried. Only between Weft peers. */
    PATH_PENDING,
    /** A socket has been accepted, and its request is not yet whole. */
    ACCEPTING,
    /** The program has the request. */
    ACCEPTING_DATA,
    /** The reply has been sent. */
    ACCEPTED,
    /** A reliable connection is up, and its socket stays open. */
    CONNECTED,
    /** Datagram addresses have been exchanged, and the socket is gone. */
    RELEASED
}
