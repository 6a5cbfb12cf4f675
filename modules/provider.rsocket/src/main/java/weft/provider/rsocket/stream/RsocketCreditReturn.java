package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketMessages;

/**
 * Returns credits to the peer as the program reads: a new sequence limit whenever half of the credits have been freed,
 * and a grant of half of the receive ring whenever a half has been read. {@link SendWindow} is the peer's counterpart.
 */
final class RsocketCreditReturn {
    private final StreamResources resources;
    private final ReceiveRing ring;
    private final int credits;
    private final RemoteSpan peerTable;
    private final ByteBuffer grant;
    private final MemorySegment grantBytes;
    private int peerSlot = 1;
    private int updateAt;

    RsocketCreditReturn(StreamResources resources, ConnectionData peer) {
        this.resources = resources;
        this.ring = resources.ring;
        this.credits = resources.sizes.credits();
        this.peerTable = peer.table();
        this.grant = ByteBuffer.allocate(RemoteSpan.BYTES).order(peer.order());
        this.grantBytes = MemorySegment.ofArray(grant.array());
        this.updateAt = credits / 2;
    }

    boolean isDue() {
        return ring.isGrantDue() || ring.consumed() - updateAt >= 0;
    }

    /** Posts one update. The send queue must have {@linkplain RsocketSendQueue#hasUpdateRoom room} for it. */
    void post(RsocketSendQueue queue) {
        resources.postReceives(); // The receives must precede the credits that let the peer use them.
        updateAt = ring.consumed() + credits / 2;
        int message =
                RsocketMessages.of(RsocketMessages.SGL, (ring.consumed() + credits) & RsocketMessages.SEQUENCE_MASK);
        if (ring.isGrantDue()) {
            resources.grant(grant);
            queue.postGrant(
                    grantBytes, peerTable.address() + (long) peerSlot * RemoteSpan.BYTES, peerTable.key(), message);
            peerSlot = (peerSlot + 1) % peerTable.length();
        } else {
            queue.postControl(RsocketSendQueue.Purpose.UPDATE, message);
        }
    }
}
