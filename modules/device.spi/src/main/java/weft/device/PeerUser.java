package weft.device;

/** What the kernel says about who holds the other end of a connection. */
public sealed interface PeerUser {
    /**
     * The other end is on this host.
     *
     * @param id its user, as this process's user namespace shows it
     */
    record Known(int id) implements PeerUser {}

    /** The kernel cannot tell: the peer is on another host or in another network namespace, or this is not Linux. */
    record Elsewhere() implements PeerUser {}

    /**
     * The other end has an address of this host, but its user could not be found.
     *
     * @param fault the kind of cause
     * @param why the cause and the remedy
     */
    record Unknown(Fault fault, String why) implements PeerUser {}
}
