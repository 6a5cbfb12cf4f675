package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.progress.CompletionSink;

/** One PUT or GET of this node's, from its posting to its completion. Reused. */
final class Call implements Outcome {
    final int index;
    final Envelope envelope = new Envelope();

    /** Whom it is for, or null while it is unused. */
    @Nullable
    Peer peer;
    /** What it was sent on, or null while it waits for a connection. */
    @Nullable
    Conversation conversation;

    /** Half of the handle that its answer echoes. */
    long handle;

    CompletionKind kind = CompletionKind.SENT;
    MemorySegment segment = MemorySegment.NULL;
    long offset;
    int length;

    boolean timed;
    long waitingSince;

    private final Calls calls;
    private @Nullable CompletionSink sink;
    private long context;
    // It completes when no transfer has its buffer and no answer is awaited, whichever comes last.
    private int transfers;
    private boolean awaitsAnswer;
    private int result;
    private @Nullable FabricException failure;

    Call(Calls calls, int index) {
        this.calls = calls;
        this.index = index;
    }

    Call buffer(MemorySegment newSegment, long newOffset, int newLength) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        return this;
    }

    Call completeAs(CompletionKind newKind, CompletionSink newSink, long newContext) {
        kind = newKind;
        sink = newSink;
        context = newContext;
        result = length;
        awaitsAnswer = kind == CompletionKind.WRITTEN || (kind == CompletionKind.READ && !isBulkGet());
        return this;
    }

    private boolean isBulkGet() {
        return kind == CompletionKind.READ && length > Wire.LARGEST_IMMEDIATE;
    }

    void sendOn(Conversation carrier, Connection connection) {
        conversation = carrier;
        timed = false;
        transfers++;
        if (isBulkGet()) {
            connection.get(envelope, segment, offset, length, this);
        } else {
            connection.send(envelope, segment, offset, this, 0);
        }
    }

    /** Whether it waits for an answer of this LNet kind. */
    boolean awaits(int answer) {
        return awaitsAnswer && kind == (answer == Envelope.ACK ? CompletionKind.WRITTEN : CompletionKind.READ);
    }

    /** Whether the connection's time-out covers it now, and not the node's. */
    boolean isInTransfer() {
        return transfers > 0;
    }

    void onAck(int accepted) throws ProtocolException {
        if (Integer.compareUnsigned(accepted, length) > 0) {
            throw Message.bad("an ACK for " + accepted + " bytes of a PUT of " + length);
        }
        awaitsAnswer = false;
        result = accepted;
        completeIfDone();
    }

    void onReply(Inbox inbox, Message reply) throws IOException {
        int count = Math.min(reply.payloadLength(), length);
        if (reply.is(MessageType.IMMEDIATE) || count == 0) {
            reply.copyPayload(segment, offset, count);
            inbox.drop(reply);
        } else {
            inbox.fetch(reply, segment, offset, count, this, 0);
            transfers++;
        }
        awaitsAnswer = false;
        result = count;
        completeIfDone();
    }

    @Override
    public void onDone(long tag, int status) {
        transfers--;
        timed = false;
        if (status < 0) {
            fail(refusal(status));
            return;
        }
        if (isBulkGet()) {
            result = status;
        }
        completeIfDone();
    }

    private FabricException refusal(int status) {
        Conversation carrier = Objects.requireNonNull(conversation);
        if (status == Wire.NO_MATCH) {
            return carrier.failure(Reason.ACCESS_DENIED, "nothing matched the GET; check its portal and match bits");
        }
        return carrier.transferFailure(status);
    }

    /** Fails it, as soon as no transfer has its buffer. */
    void fail(FabricException cause) {
        failure = failure == null ? cause : failure;
        awaitsAnswer = false;
        completeIfDone();
    }

    private void completeIfDone() {
        if (transfers > 0 || awaitsAnswer) {
            return;
        }
        long nid = Objects.requireNonNull(peer).nid();
        if (failure != null) {
            Objects.requireNonNull(sink).addFailure(context, nid, failure);
        } else {
            Objects.requireNonNull(sink).add(kind, context, result, 0, nid);
        }
        failure = null;
        calls.recycle(buffer(MemorySegment.NULL, 0, 0));
    }
}
