package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Reason;
import weft.fabric.RemoteAccess;

/** The data path of a {@code STREAM} endpoint: posted operations, served by the link's non-blocking calls. */
final class StreamEndpoint extends PostingEndpoint {
    private final SocketCalls calls = new SocketCalls(this);
    private @Nullable StreamLink link;
    private boolean outputShut;
    private boolean inputShut;
    // What the link has yet to be told, which waits for the connection and for the pending sends.
    private boolean shutInputDue;
    private boolean shutOutputDue;
    private boolean closeDue;

    StreamEndpoint(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        super(fabric, queue, options, remote);
    }

    @Override
    Link adopt(Session session, Function<Session, Link> factory) {
        StreamLink stream = fabric.protocol().nativeKind() == EndpointKind.STREAM
                ? (StreamLink) factory.apply(session)
                : new ChunkedStream(session, factory);
        link = stream;
        return stream;
    }

    @Override
    void transfer() {
        StreamLink stream = link();
        boolean wasOver = isOver();
        if (wasOver || isClosed()) {
            windDown(stream);
        }
        while (!receives.isEmpty() && fill(stream, receives.head())) {}
        if (isUp()) {
            if (!sends.isEmpty()) {
                writePending(stream);
            }
            if (shutInputDue || shutOutputDue || closeDue) {
                passOnEnds(stream);
            }
        }
        stream.pump();
        if (isOver() && !wasOver) {
            transfer(); // The link ended just now: what it still holds comes before the end.
        }
    }

    private void windDown(StreamLink stream) {
        stream.pump();
        if (isClosed() && isUp()) {
            if (!receives.isEmpty()) {
                receives.finish(closedHere());
            }
            stream.skipAll(); // Or two closing sides could each wait for the other to read.
        }
    }

    private boolean fill(StreamLink stream, Operation receive) {
        int count = isClosed() ? 0 : stream.read(receive.segment, receive.offset, receive.length);
        if (count > 0) {
            receives.complete(CompletionKind.RECEIVED, count, 0);
            return true;
        }
        if (!isClosed() && inputEnded()) {
            receives.complete(CompletionKind.END, 0, 0);
            return true;
        }
        return false;
    }

    private void writePending(StreamLink stream) {
        while (!sends.isEmpty() && isUp()) {
            Operation send = sends.head();
            send.done += stream.write(send.segment, send.offset + send.done, send.length - send.done);
            if (send.done < send.length) {
                return;
            }
            sends.complete();
        }
    }

    private void passOnEnds(StreamLink stream) {
        if (shutInputDue && isUp()) {
            shutInputDue = false;
            stream.shutdownInput();
        }
        if (sends.isEmpty() && isUp()) {
            if (closeDue) {
                stream.close();
            } else if (shutOutputDue) {
                stream.shutdownOutput();
            }
            closeDue = false;
            shutOutputDue = false;
        }
    }

    @Override
    void beginClose() {
        closeDue = true;
    }

    @Override
    void checkSource(MemorySegment source, long offset, int length) {
        BufferChecks.source(fabric, source, offset, length);
    }

    @Override
    void startSend(MemorySegment source, long offset, int length, long context) {
        int done = 0;
        if (takesSendsNow()) {
            try {
                done = link().write(source, offset, length);
                if (done == length) {
                    sends.completeAtOnce(CompletionKind.SENT, context, length);
                    return;
                }
            } catch (BadBufferException e) {
                // The link may have taken a part, so the send cannot be tried again.
                sends.add(Operation.Type.SEND, source, offset, length, context);
                onUnchecked(e);
                queue.schedule(this);
                return;
            }
        }
        sends.add(Operation.Type.SEND, source, offset, length, context).done = done;
        queue.schedule(this);
    }

    @Override
    void checkTarget(MemorySegment target, long offset, int length) {
        BufferChecks.target(fabric, target, offset, length);
        if (length == 0) {
            throw new IllegalArgumentException("a receive on a stream needs room for a byte");
        }
    }

    @Override
    long taken() {
        return super.taken() + calls.written();
    }

    @Override
    boolean isHeldUp() {
        return super.isHeldUp() || (takesSendsNow() && !link().writable());
    }

    /** Whether the link may be read from. */
    boolean takesReads() {
        return link != null && receives.isEmpty() && !isClosed();
    }

    @Override
    boolean leavesInputUnread() {
        return takesReads();
    }

    /** Whether a reader that finds nothing has reached the end. */
    boolean inputEnded() {
        return inputShut || (link != null && link.inputEnded());
    }

    boolean isOutputShut() {
        return outputShut;
    }

    void shutOutput() {
        if (!outputShut && !isClosed()) {
            outputShut = true;
            shutOutputDue = true;
            sends.seal(outputShutHere());
            queue.schedule(this);
        }
    }

    void shutInput() {
        shutInputDue |= !inputShut;
        inputShut = true;
        queue.schedule(this);
    }

    /** Fails the connection for a stream call whose file was truncated. Other bad buffers are misuse, which is thrown. */
    FabricException onBadBuffer(BadBufferException bad) {
        if (bad.getCause() instanceof RuntimeException misuse) {
            throw misuse;
        }
        onUnchecked(bad);
        queue.schedule(this);
        return Failures.badBuffer(bad);
    }

    FabricException outputShutHere() {
        return new FabricException(Reason.CLOSED, "cannot send to " + remoteAddress() + ": the output has been shut");
    }

    @Override
    StreamLink link() {
        return Objects.requireNonNull(link);
    }

    @Override
    public ByteStream stream() {
        return calls;
    }

    @Override
    public MappedWrites mappedWrites() {
        if (!fabric.capabilities().contains(Capability.MAPPED_WRITES)) {
            throw new UnsupportedOperationException(fabric.provider() + " has no mapped writes");
        }
        return new MappedCalls(this, calls);
    }

    @Override
    public RemoteAccess remote() {
        throw new UnsupportedOperationException("only MESSAGE endpoints have remote access");
    }
}
