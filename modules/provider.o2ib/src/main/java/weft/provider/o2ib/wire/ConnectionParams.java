package weft.provider.o2ib.wire;

/**
 * What one side of a connection offers, or what both have agreed on.
 *
 * @param version the protocol's version, as on the wire
 * @param depth how many credits each side has
 * @param fragments the most fragments in a descriptor
 * @param nid this side
 * @param stamp this side's incarnation
 * @param peerNid the other side
 * @param peerStamp its incarnation, or 0 while that is unknown
 */
public record ConnectionParams(
        int version, int depth, int fragments, long nid, long stamp, long peerNid, long peerStamp) {
    public boolean isVersion1() {
        return version == O2ibWire.VERSION_1;
    }

    /** The smallest workable depth. With fewer credits, version 1 would answer every NOOP with another. */
    int leastDepth() {
        return isVersion1() ? 3 : 1;
    }

    /** The receives to post: one for each credit, one for each reply, and two for version 2's credit-free NOOPs. */
    public int receiveBuffers() {
        return 2 * depth + (isVersion1() ? 0 : 2);
    }

    /** The same parameters as the other side sees them. */
    public ConnectionParams mirrored() {
        return new ConnectionParams(version, depth, fragments, peerNid, peerStamp, nid, stamp);
    }
}
