package weft.provider.scm;

/** The states of a handshake, under DAPL's names. */
enum ScmState {
    /** The connector waits for its turn, or for the TCP connection. */
    CONN_PENDING,
    /** The request has been sent. */
    REP_PENDING,
    /** The reply has arrived, and the queue pair's path is being probed. Only Weft peers do this. */
    PATH_PENDING,
    /** A socket has been accepted, and its request is not yet whole. */
    ACCEPTING,
    /** The request waits for the program's answer. */
    ACCEPTING_DATA,
    /** The reply has been sent. */
    ACCEPTED,
    /** A reliable connection is up, and its socket stays open. */
    CONNECTED,
    /** Datagram addresses have been exchanged, and the socket is gone. */
    RELEASED
}
