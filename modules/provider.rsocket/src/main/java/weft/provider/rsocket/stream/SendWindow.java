package weft.provider.rsocket.stream;

import java.net.ProtocolException;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RsocketMessages;
import weft.provider.rsocket.wire.TargetTables;

/**
 * What the peer has room for: sequence credits, and the halves of its ring that it has granted.
 *
 * <p>Invariant: {@code 0 <= credits <= peerCredits}, and a half is filled to its last byte before the next is used.
 */
final class SendWindow {
    private final int peerCredits;
    private final TargetTables tables;
    private int sent;
    private int credits;
    private long address;
    private int key;
    private int room;
    private long nextAddress;
    private int nextKey;
    private int nextRoom;
    private int nextSlot = 1;

    SendWindow(ConnectionData peer, TargetTables tables) {
        this.tables = tables;
        this.peerCredits = peer.credits();
        this.credits = peerCredits;
        this.address = peer.firstHalf().address();
        this.key = peer.firstHalf().key();
        this.room = peer.firstHalf().length();
    }

    int credits() {
        return credits;
    }

    /** How many bytes the next write may have. */
    int room() {
        return credits > 0 ? room : 0;
    }

    long address() {
        return address;
    }

    int key() {
        return key;
    }

    /** Accounts for one message, and for the bytes of the ring that it filled. */
    void spend(int bytes) {
        assert credits > 0 && bytes <= room : "sent without credit";
        sent++;
        credits--;
        address += bytes;
        room -= bytes;
        if (room == 0) {
            advance();
        }
    }

    /** Takes a new sequence limit, and the half that may have come with it. */
    void onUpdate(int limit) throws ProtocolException {
        int ahead = (limit - sent) & RsocketMessages.SEQUENCE_MASK;
        if (ahead > peerCredits) {
            throw new ProtocolException("the peer granted " + ahead + " credits, but has only " + peerCredits);
        }
        credits = ahead;
        int length = tables.takeLength(nextSlot);
        if (length == 0) {
            return;
        }
        if (length < 0 || nextRoom != 0) {
            throw new ProtocolException("the peer lent " + Integer.toUnsignedString(length)
                    + " bytes of its ring, with " + ((long) room + nextRoom) + " still unused");
        }
        nextAddress = tables.address(nextSlot);
        nextKey = tables.key(nextSlot);
        nextRoom = length;
        nextSlot = (nextSlot + 1) % TargetTables.SLOTS;
        if (room == 0) {
            advance();
        }
    }

    private void advance() {
        address = nextAddress;
        key = nextKey;
        room = nextRoom;
        nextRoom = 0;
    }
}
