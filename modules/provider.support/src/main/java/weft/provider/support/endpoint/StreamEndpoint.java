package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.fabric.ByteStream;
import weft.fabric.Capability;
import weft.fabric.Claim;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Reason;
import weft.fabric.RemoteAccess;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.framing.ChunkedStream;
import weft.provider.support.link.Link;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;
import weft.provider.support.progress.Operation;
import weft.provider.support.ring.RingStream;

/** The data path of a {@code STREAM} endpoint: posted operations, served by the link's non-blocking calls. */
final class StreamEndpoint extends AbstractEndpoint {
    private final EndpointByteStream calls = new EndpointByteStream(this);
    private @Nullable StreamLink link;
    private @Nullable RingStream ring;
    private final boolean nativeLink;
    private Half input = Half.OPEN;
    private Half output = Half.OPEN;

    /** The state of one direction. Telling the link of a shutdown waits for the connection and for the pending sends. */
    private enum Half {
        OPEN,
        SHUTDOWN_DUE,
        SHUT
    }

    StreamEndpoint(EndpointLifecycle lifecycle, ProtocolContext context, boolean nativeLink) {
        super(lifecycle, context);
        this.nativeLink = nativeLink;
    }

    @Override
    public Link adopt(Session session, Function<Session, Link> factory) {
        StreamLink stream = nativeLink ? (StreamLink) factory.apply(session) : new ChunkedStream(session, factory);
        link = stream;
        return stream;
    }

    @Override
    public void transfer() {
        StreamLink stream = link();
        boolean wasOver = lifecycle.phase().isOver();
        if (wasOver || lifecycle.phase().isClosed()) {
            windDown(stream);
        }
        while (!receives.isEmpty() && fill(stream, receives.head())) {}
        if (lifecycle.phase().isUp()) {
            if (!sends.isEmpty()) {
                writePending(stream);
            }
            if (input == Half.SHUTDOWN_DUE
                    || output == Half.SHUTDOWN_DUE
                    || lifecycle.phase() == EndpointPhase.DRAINING) {
                passOnEnds(stream);
            }
        }
        stream.pump();
        if (lifecycle.phase().isOver() && !wasOver) {
            transfer(); // The link ended just now: what it still holds comes before the end.
        }
    }

    private void windDown(StreamLink stream) {
        stream.pump();
        if (lifecycle.phase().isClosed() && lifecycle.phase().isUp()) {
            if (!receives.isEmpty()) {
                receives.finish(lifecycle.closedHere());
            }
            stream.skipAll(); // Otherwise two closing sides could each wait for the other to read.
        }
    }

    private boolean fill(StreamLink stream, Operation receive) {
        int count = lifecycle.phase().isClosed() ? 0 : stream.read(receive.segment, receive.offset, receive.length);
        if (count > 0) {
            receives.complete(CompletionKind.RECEIVED, count, 0);
            return true;
        }
        if (!lifecycle.phase().isClosed() && inputEnded()) {
            receives.complete(CompletionKind.END, 0, 0);
            return true;
        }
        return false;
    }

    private void writePending(StreamLink stream) {
        while (!sends.isEmpty() && lifecycle.phase().isUp()) {
            Operation send = sends.head();
            send.done += stream.write(send.segment, send.offset + send.done, send.length - send.done);
            if (send.done < send.length) {
                return;
            }
            sends.complete();
        }
    }

    private void passOnEnds(StreamLink stream) {
        if (input == Half.SHUTDOWN_DUE && lifecycle.phase().isUp()) {
            input = Half.SHUT;
            stream.shutdownInput();
        }
        if (!sends.isEmpty()) {
            return;
        }
        if (output == Half.SHUTDOWN_DUE && lifecycle.phase() == EndpointPhase.OPEN) {
            output = Half.SHUT;
            stream.shutdownOutput();
        }
        lifecycle.passOnClose();
    }

    @Override
    void checkSource(MemorySegment source, long offset, int length) {
        BufferChecks.source(host, source, offset, length);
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
                lifecycle.onUnchecked(e);
                queue.schedule(lifecycle);
                return;
            }
        }
        sends.add(Operation.Type.SEND, source, offset, length, context).done = done;
        queue.schedule(lifecycle);
    }

    @Override
    void checkTarget(MemorySegment target, long offset, int length) {
        BufferChecks.target(host, target, offset, length);
        if (length == 0) {
            throw new IllegalArgumentException("a receive on a stream needs room for a byte");
        }
    }

    @Override
    public long accepted() {
        return super.accepted() + sends.bytes();
    }

    @Override
    public boolean isHeldUp() {
        return super.isHeldUp() || (takesSendsNow() && !link().writable());
    }

    @Override
    public void onUp() {
        ring = link == null ? null : link.ring();
        if (ring != null) {
            calls.ring = ring.frames();
            queue.onIndependent(lifecycle);
        }
    }

    /** The link's frame ring, or null. */
    @Nullable
    RingStream ring() {
        return ring;
    }

    /** Whether the link may be read from. */
    boolean takesReads() {
        return link != null && receives.isEmpty() && !lifecycle.phase().isClosed();
    }

    @Override
    public boolean takeInput() {
        return nativeLink && takesReads();
    }

    /** Whether a reader that finds nothing has reached the end. */
    boolean inputEnded() {
        return input != Half.OPEN || (link != null && link.inputEnded());
    }

    boolean isOutputShut() {
        return output != Half.OPEN;
    }

    void shutOutput() {
        if (output == Half.OPEN && !lifecycle.phase().isClosed()) {
            output = Half.SHUTDOWN_DUE;
            sends.seal(outputShutHere());
            queue.schedule(lifecycle);
        }
    }

    void shutInput() {
        if (input == Half.OPEN) {
            input = Half.SHUTDOWN_DUE;
        }
        queue.schedule(lifecycle);
    }

    /** Fails the connection for a stream call whose file was truncated. Other bad buffers are misuse, which is thrown. */
    FabricException onBadBuffer(BadBufferException bad) {
        if (bad.getCause() instanceof RuntimeException misuse) {
            throw misuse;
        }
        lifecycle.onUnchecked(bad);
        queue.schedule(lifecycle);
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
    void flush() {
        if (ring == null && lifecycle.phase().isUp()) {
            link().flush();
        }
    }

    @Override
    public boolean trySend(MemorySegment source, long offset, int length) {
        throw noMessages();
    }

    @Override
    public boolean trySend(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment body,
            long bodyOffset,
            int bodyLength) {
        throw noMessages();
    }

    @Override
    public Claim tryClaim(int length) {
        throw noMessages();
    }

    private static UnsupportedOperationException noMessages() {
        return new UnsupportedOperationException("a STREAM endpoint has no messages; write to its stream()");
    }

    @Override
    public ByteStream stream() {
        return calls;
    }

    @Override
    public MappedWrites mappedWrites() {
        if (!provider.capabilities().contains(Capability.MAPPED_WRITES)) {
            throw new UnsupportedOperationException(provider.name() + " has no mapped writes");
        }
        return new EndpointMappedWrites(this, calls);
    }

    @Override
    public RemoteAccess remote() {
        throw new UnsupportedOperationException("only MESSAGE endpoints have remote access");
    }
}
