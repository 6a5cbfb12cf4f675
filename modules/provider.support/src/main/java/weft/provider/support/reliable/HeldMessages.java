package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import weft.device.BufferAccess;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.framing.ChunkPool;
import weft.provider.support.framing.ChunkedStream;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/**
 * Messages that were taken before the program had a receive for them, oldest first and within a bound. Messages normally
 * wait at their sender, but a sender that is closing should not have to wait. Guarded by the queue's lock.
 */
public final class HeldMessages {
    /**
     * A connection's bound, which covers all that a {@link ChunkedStream} can have accepted. That is its chunks, and the
     * writes that the link took directly: a chunk's worth for each entry of the send queue, which has one entry more than
     * there are chunks. Two more chunks allow for each message's overhead and for the receive of the stream's end.
     */
    public static final int CONNECTION_BYTES = (2 * ChunkPool.LIMIT + 3) * ChunkPool.BYTES;

    private static final int BYTES_PER_MESSAGE = 64;

    private final int mostBytes;
    private final Queue<Message> messages = new ArrayDeque<>(0);
    private long heldBytes;

    /** What a receive will report, and the payload, which a notification lacks. */
    record Message(CompletionKind kind, int length, int value, long source, MemorySegment bytes) {
        int size() {
            return (int) bytes.byteSize();
        }
    }

    /** Creates an empty queue with this bound. */
    public HeldMessages(int mostBytes) {
        this.mostBytes = mostBytes;
    }

    /** Whether a message of this length may be taken. */
    public boolean hasRoom(int length) {
        return heldBytes + length <= mostBytes;
    }

    /** Holds a copy of a message that lies at the start of a buffer. */
    public void add(CompletionKind kind, int length, int value, long source, MemorySegment buffer) {
        int size = kind == CompletionKind.RECEIVED ? length : 0;
        MemorySegment copy = MemorySegment.ofArray(new byte[size]).copyFrom(buffer.asSlice(0, size));
        messages.add(new Message(kind, length, value, source, copy));
        heldBytes += size + BYTES_PER_MESSAGE;
    }

    /**
     * Completes an endpoint's receives, none of which is the device's, with the oldest messages.
     *
     * @throws FabricException if a receive is too short. The receives have been failed; the connection must be too.
     */
    public void passTo(OperationQueue receives) throws FabricException {
        while (!messages.isEmpty() && !receives.isEmpty()) {
            Operation receive = receives.head();
            Message message = messages.element();
            if (message.size() > receive.length) {
                String why = new OversizedMessage(message.size(), receive.length).forReceiver();
                receives.finish(new FabricException(Reason.MESSAGE_TOO_LONG, "cannot receive: " + why));
                throw new FabricException(Reason.MESSAGE_TOO_LONG, why);
            }
            BufferAccess.toBuffer(message.bytes(), 0, receive.segment, receive.offset, message.size());
            remove();
            complete(receives, message.kind(), message.length(), message.value());
        }
    }

    /** Completes the oldest receive, unless the program has closed the endpoint. */
    static void complete(OperationQueue receives, CompletionKind kind, int length, int value) {
        if (receives.isSealed()) {
            receives.fail(new FabricException(Reason.CLOSED, "the connection has been closed on this side"));
        } else {
            receives.complete(kind, length, value);
        }
    }

    public boolean isEmpty() {
        return messages.isEmpty();
    }

    /** Takes the oldest message. */
    Message remove() {
        Message message = messages.remove();
        heldBytes -= message.size() + BYTES_PER_MESSAGE;
        return message;
    }

    /** Forgets one endpoint's messages. */
    void dropFrom(long source) {
        messages.removeIf(message -> message.source() == source);
        heldBytes = messages.stream()
                .mapToLong(message -> message.size() + BYTES_PER_MESSAGE)
                .sum();
    }
}
