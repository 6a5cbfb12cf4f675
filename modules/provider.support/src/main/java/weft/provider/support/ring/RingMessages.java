package weft.provider.support.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.FrameRing;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/**
 * Messages on a frame ring. A message is one frame or several, and each frame's tag is the bytes that the message has
 * left from there on. The ring is the receive buffer, so the peer never hears of posted receives. Guarded by the queue's
 * lock.
 */
public final class RingMessages {
    /** The bytes that one call may copy, because the caller holds a lock that others wait for. */
    static final int BUDGET = 1 << 20;

    /** The tag of a write's notification, whose frame holds the write's length and the value. */
    private static final int NOTIFICATION = -1;

    private static final int NOTIFICATION_BYTES = 2 * Integer.BYTES;

    private final FrameRing ring;
    private final MemorySegment notification = MemorySegment.ofArray(new int[2]);

    // The length of the message that is filling the oldest receive, and how much of it has been copied.
    private int arriving;
    private int filled;

    private @Nullable OversizedMessage oversized;
    private boolean diverted;

    public RingMessages(FrameRing ring) {
        this.ring = ring;
    }

    public FrameRing frames() {
        return ring;
    }

    /** Sends a message that fits one frame, if there is room. */
    public boolean trySend(MemorySegment source, long offset, int length) {
        return ring.offer(source, offset, length, length);
    }

    /** Writes more of a posted send, and returns whether that was all. If not, the link is woken when it can go on. */
    public boolean send(Operation send) {
        int start = send.done;
        do {
            int left = send.length - send.done;
            int piece = Math.min(left, FrameRing.LONGEST);
            if (send.done - start >= BUDGET) {
                ring.resumeLater();
                return false;
            }
            if (!ring.offer(send.segment, send.offset + send.done, piece, left)) {
                return false;
            }
            send.done += piece;
        } while (send.done < send.length);
        return true;
    }

    /** Announces a write that has taken effect, if there is room. */
    public boolean announce(int length, int value) {
        notification.setAtIndex(JAVA_INT, 0, length);
        notification.setAtIndex(JAVA_INT, 1, value);
        return ring.offer(notification, 0, NOTIFICATION_BYTES, NOTIFICATION);
    }

    /** Whether nothing has arrived, so that the link will be woken by the next message. */
    public boolean isEmpty() {
        return !diverted && ring.next() == FrameRing.NONE;
    }

    /**
     * The length of the next message if it is one frame of at most {@code room} bytes, and otherwise -1. The caller must
     * have no receive pending.
     */
    public int nextWhole(int room) {
        int length = ring.next();
        return length == ring.tag() && length <= room && !diverted ? length : -1;
    }

    /** Copies out the message that {@link #nextWhole} found. */
    public void take(MemorySegment target, long offset, int length) {
        ring.get(0, target, offset, length);
        ring.consume();
    }

    /** Hands up to {@code limit} of the messages that {@link #nextWhole} would find to a handler, and returns their count. */
    public int show(MessageHandler handler, Endpoint source, int room, int limit, OperationQueue counted) {
        FrameRing frames = ring; // The ring's fences would have the field loaded and its class checked at every use.
        int count = 0;
        for (int length; count < limit && (length = frames.next()) >= 0; ) {
            if (length != frames.tag() || length > room || diverted) {
                break;
            }
            count++;
            counted.countMessages(1, length);
            try {
                handler.onMessage(source, frames.incoming(), frames.offset(), length);
            } finally {
                frames.consume();
            }
        }
        return count;
    }

    /** Makes every later message go through {@link #receive}, for a link that takes some itself or is closing. */
    public void divert() {
        diverted = true;
    }

    public boolean isDiverted() {
        return diverted;
    }

    /** The bytes that the next message needs, or -1 if none has arrived. No message may be partly received. */
    public int nextLength() {
        return ring.next() == FrameRing.NONE ? -1 : Math.max(ring.tag(), 0);
    }

    /** Whether the oldest receive holds a part of a message. */
    public boolean isInsideMessage() {
        return filled > 0;
    }

    /**
     * Fills and completes receives with what has arrived.
     *
     * @param bounded whether to stop after a while, and have the link woken; false once the pair is closed
     * @throws FabricException for a message that is too long or malformed, which is left in the ring
     */
    public void receive(OperationQueue receives, boolean bounded) throws FabricException {
        for (int copied = 0; !receives.isEmpty(); ) {
            int length = ring.next();
            if (length == FrameRing.NONE) {
                return;
            }
            if (bounded && copied >= BUDGET) {
                ring.resumeLater();
                return;
            }
            copied += Long.BYTES + length;
            if (ring.tag() == NOTIFICATION && length == NOTIFICATION_BYTES && filled == 0) {
                take(notification, 0, length);
                int written = Math.max(0, notification.getAtIndex(JAVA_INT, 0));
                receives.complete(CompletionKind.NOTIFIED, written, notification.getAtIndex(JAVA_INT, 1));
            } else if (fill(receives.head(), length, ring.tag())) {
                receives.complete(CompletionKind.RECEIVED, arriving, 0);
            }
        }
    }

    /** Copies one frame, and returns whether it was its message's last. */
    private boolean fill(Operation receive, int length, int left) throws FabricException {
        if (length != Math.min(left, FrameRing.LONGEST) || (filled > 0 && left != arriving - filled)) {
            throw new FabricException(Reason.PROTOCOL, "the peer sent a frame that does not fit its message");
        }
        if (filled == 0 && left > receive.length) {
            oversized = new OversizedMessage(left, receive.length);
            throw new FabricException(Reason.MESSAGE_TOO_LONG, oversized.forReceiver());
        }
        ring.get(0, receive.segment, receive.offset + filled, length);
        ring.consume();
        arriving = filled + left;
        filled = length == left ? 0 : filled + length;
        return length == left;
    }

    /** The message that {@link #receive} refused for its length, or null. */
    public @Nullable OversizedMessage oversized() {
        return oversized;
    }
}
