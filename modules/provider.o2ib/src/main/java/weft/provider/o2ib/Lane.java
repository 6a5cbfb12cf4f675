package weft.provider.o2ib;

/** The lists that a connection's transfers wait in: four queues of unsent messages, and the rest. */
enum Lane {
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

    Lane(String label) {
        this.label = label;
    }
}
