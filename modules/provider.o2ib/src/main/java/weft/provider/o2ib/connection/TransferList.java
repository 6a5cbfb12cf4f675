package weft.provider.o2ib.connection;

import weft.provider.o2ib.wire.MessageType;

/** The lists that a connection's transfers wait in: four queues of unsent messages, and the rest. */
enum TransferList {
    /** Messages that need a credit. */
    ORDINARY("ordinary"),
    /** NOOPs, which pass the ordinary messages. */
    NOOP("NOOP"),
    /** Requests that wait for a buffer for their reply, before they join the ordinary queue. */
    RESERVED("reserved"),
    /** The steps of a rendezvous after its request, for which the peer has set a buffer aside. */
    NO_CREDIT("no-credit"),
    /** Transfers that wait for the device or for the peer's answer. */
    ACTIVE("active");

    final String label;

    TransferList(String label) {
        this.label = label;
    }

    /** Returns the queue in which a message of this type first waits. */
    static TransferList of(MessageType type) {
        return switch (type) {
            case NOOP -> NOOP;
            case IMMEDIATE -> ORDINARY;
            case PUT_REQ, GET_REQ -> RESERVED;
            case CONNREQ, CONNACK, PUT_NAK, PUT_ACK, PUT_DONE, GET_DONE -> NO_CREDIT;
        };
    }
}
