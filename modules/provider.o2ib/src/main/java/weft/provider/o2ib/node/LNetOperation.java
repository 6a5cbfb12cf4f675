package weft.provider.o2ib.node;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.ReceivePath;
import weft.provider.o2ib.connection.TransferListener;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.support.progress.CompletionSink;

/** One PUT or GET that this node started, from its posting to its completion. Instances are reused. */
final class LNetOperation implements TransferListener {
    final int index;
    final LNetHeader header = new LNetHeader();

    /** The target node, or null while this object is unused. */
    @Nullable
    RemoteNode peer;
    /** The connection that carried the request, or null while the operation waits for a connection. */
    @Nullable
    PeerConnection sentOn;

    /** The object half of the wire handle, which the ACK or REPLY echoes. */
    long handle;

    CompletionKind kind = CompletionKind.SENT;
    MemorySegment segment = MemorySegment.NULL;
    long offset;
    int length;

    boolean timed;
    long waitingSince;

    private final LNetOperations operations;
    private @Nullable CompletionSink sink;
    private long context;
    // The operation completes once no transfer uses its buffer and no answer is awaited.
    private int transfers;
    private boolean awaitsAnswer;
    private int result;
    private @Nullable FabricException failure;

    LNetOperation(LNetOperations operations, int index) {
        this.operations = operations;
        this.index = index;
    }

    LNetOperation buffer(MemorySegment newSegment, long newOffset, int newLength) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        return this;
    }

    void completeAs(CompletionKind newKind, CompletionSink newSink, long newContext) {
        kind = newKind;
        sink = newSink;
        context = newContext;
        result = length;
        awaitsAnswer = kind == CompletionKind.WRITTEN || (kind == CompletionKind.READ && !isBulkGet());
    }

    private boolean isBulkGet() {
        return kind == CompletionKind.READ && length > O2ibWire.LARGEST_IMMEDIATE;
    }

    void sendOn(PeerConnection via, O2ibConnection connection) {
        sentOn = via;
        timed = false;
        transfers++;
        if (isBulkGet()) {
            connection.get(header, segment, offset, length, this);
        } else {
            connection.send(header, segment, offset, this, 0);
        }
    }

    /** Whether the operation waits for an answer of this LNet kind. */
    boolean awaits(int answer) {
        return awaitsAnswer && kind == (answer == LNetHeader.ACK ? CompletionKind.WRITTEN : CompletionKind.READ);
    }

    /** Whether a transfer is under way, so that the connection's time-out applies instead of the node's. */
    boolean isInTransfer() {
        return transfers > 0;
    }

    void onAck(int accepted) throws ProtocolException {
        if (Integer.compareUnsigned(accepted, length) > 0) {
            throw O2ibMessage.violation("an ACK for " + accepted + " bytes of a PUT of " + length);
        }
        awaitsAnswer = false;
        result = accepted;
        completeIfDone();
    }

    void onReply(ReceivePath receivePath, O2ibMessage reply) throws IOException {
        int count = Math.min(reply.payloadLength(), length);
        if (reply.is(MessageType.IMMEDIATE) || count == 0) {
            reply.copyPayload(segment, offset, count);
            receivePath.drop(reply);
        } else {
            receivePath.fetch(reply, segment, offset, count, this, 0);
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
        return status == O2ibWire.NO_MATCH
                ? Objects.requireNonNull(peer)
                        .failure(Reason.ACCESS_DENIED, "nothing matched the GET; check its portal and match bits")
                : Objects.requireNonNull(sentOn).transferFailure(status);
    }

    /** Fails the operation as soon as no transfer uses its buffer. */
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
        operations.recycle(buffer(MemorySegment.NULL, 0, 0));
    }
}
