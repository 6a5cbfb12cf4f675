package weft.provider.o2ib;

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
record Terms(int version, int depth, int fragments, long nid, long stamp, long peerNid, long peerStamp) {
    boolean isVersion1() {
        return version == Wire.VERSION_1;
    }

    /** With fewer credits version 1 would answer every NOOP with another. */
    int leastDepth() {
        return isVersion1() ? 3 : 1;
    }

    /** One for each credit, one for each reply, and two for the NOOPs that version 2 sends without a credit. */
    int receiveBuffers() {
        return 2 * depth + (isVersion1() ? 0 : 2);
    }

    /** The same terms from the other side. */
    Terms mirrored() {
        return new Terms(version, depth, fragments, peerNid, peerStamp, nid, stamp);
    }
}
