package weft.provider.support.framing;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.FrameRing;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.support.link.Link;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.ring.RingMessages;

/**
 * A stream on messages: each message carries 1 to 65,536 bytes, and an empty message ends that direction. Flow control is
 * the link's own, since a message waits for a receive.
 */
public final class ChunkedStream implements StreamLink, CompletionSink {
    private static final int FIRST_RECEIVES = 2;
    // With this many messages pending, small writes are gathered and not sent each by itself.
    private static final int GATHER_FROM = 4;
    private static final long NO_CHUNK = -1;

    private final Session session;
    private final MessageLink link;
    private final OperationQueue sends = new OperationQueue(this, 0, ChunkPool.LIMIT + 1);
    private final OperationQueue receives = new OperationQueue(this, 0, ChunkPool.LIMIT);
    private final ChunkPool outgoing;
    private final ChunkPool incoming;
    private final ArrayDeque<ChunkPool.Chunk> arrived = new ArrayDeque<>();
    private ChunkPool.@Nullable Chunk gathering;
    private int pendingSends;
    private int pendingReceives;
    private int available;
    private boolean outputShut;
    private boolean peerShut;
    private boolean closing;

    public ChunkedStream(Session session, Function<Session, Link> factory) {
        this.session = session;
        this.outgoing = new ChunkPool(session.regions());
        this.incoming = new ChunkPool(session.regions());
        session.redirect(sends, receives);
        this.link = (MessageLink) factory.apply(session);
    }

    @Override
    public void start() throws IOException {
        link.start();
    }

    @Override
    public void pump() {
        if (outputShut && peerShut && !closing && !session.isOver()) {
            close();
        }
        int before;
        do {
            postReceives();
            before = pendingReceives;
            submit(false);
            link.pump();
        } while (pendingReceives < before);
    }

    /** Keeps receives posted, and adds a chunk whenever the reader has left all chunks unread. */
    private void postReceives() {
        while (session.wasEstablished()
                && !peerShut
                && !receives.isSealed()
                && !incoming.isExhausted()
                && (incoming.hasFree() || pendingReceives < FIRST_RECEIVES)) {
            ChunkPool.Chunk chunk = incoming.take(link.prefersRegions());
            pendingReceives++;
            receives.add(Operation.Type.RECEIVE, chunk.memory, 0, ChunkPool.BYTES, chunk.index);
        }
    }

    @Override
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        session.wake();
        if (kind == CompletionKind.SENT) {
            pendingSends--;
            if (context != NO_CHUNK) {
                outgoing.giveBack(outgoing.get(context));
            }
            return;
        }
        pendingReceives--;
        ChunkPool.Chunk chunk = incoming.get(context);
        // An empty message or any other completion ends the input, and later messages are dropped.
        peerShut |= kind != CompletionKind.RECEIVED || length == 0;
        if (peerShut) {
            incoming.giveBack(chunk);
        } else {
            chunk.end = length;
            available += length;
            arrived.add(chunk);
        }
    }

    @Override
    public void addFailure(long context, long source, FabricException failure) {
        session.fail(failure);
    }

    @Override
    public int write(MemorySegment source, long offset, int length) {
        RingMessages ring = gathering == null && sends.isEmpty() ? link.ring() : null;
        int done = 0;
        while (ring != null && done < Math.min(length, ChunkPool.BYTES)) {
            int piece = Math.min(length - done, FrameRing.LONGEST);
            if (!ring.trySend(source, offset + done, piece)) {
                break;
            }
            sends.countMessages(1, piece);
            done += piece;
        }
        while (done < length && writable()) {
            ChunkPool.Chunk chunk = gathering != null ? gathering : outgoing.take(link.prefersRegions());
            gathering = chunk;
            int count = Math.min(length - done, ChunkPool.BYTES - chunk.end);
            BufferAccess.fromBuffer(source, offset + done, chunk.memory, chunk.end, count);
            chunk.end += count;
            done += count;
            if (chunk.end == ChunkPool.BYTES) {
                submit(true);
            }
            session.wake();
        }
        return done;
    }

    private void submit(boolean always) {
        ChunkPool.Chunk chunk = gathering;
        if (chunk != null && chunk.end > 0 && (always || pendingSends < GATHER_FROM)) {
            gathering = null;
            pendingSends++;
            sends.add(Operation.Type.SEND, chunk.memory, 0, chunk.end, chunk.index);
        }
    }

    @Override
    public boolean writable() {
        return gathering != null || !outgoing.isExhausted();
    }

    @Override
    public int read(MemorySegment target, long offset, int length) {
        int done = 0;
        while (done < length && !arrived.isEmpty()) {
            ChunkPool.Chunk chunk = arrived.getFirst();
            int count = Math.min(length - done, chunk.end - chunk.start);
            try {
                BufferAccess.toBuffer(chunk.memory, chunk.start, target, offset + done, count);
            } catch (BadBufferException e) {
                if (done == 0) {
                    throw e;
                }
                break; // The bytes that were consumed must be reported, or the stream would have a gap.
            }
            consume(chunk, count);
            done += count;
        }
        if (available == 0 && session.isOver()) {
            pump(); // The link may hold more, and an empty read would now be taken for the end.
        }
        return done == 0 && length > 0 && available > 0 ? read(target, offset, length) : done;
    }

    @Override
    public int peek(MemorySegment target, long offset, int length) {
        int done = 0;
        for (ChunkPool.Chunk chunk : arrived) {
            int count = Math.min(length - done, chunk.end - chunk.start);
            BufferAccess.toBuffer(chunk.memory, chunk.start, target, offset + done, count);
            done += count;
        }
        return done;
    }

    @Override
    public void skipAll() {
        while (!arrived.isEmpty()) {
            consume(arrived.getFirst(), arrived.getFirst().end - arrived.getFirst().start);
        }
    }

    private void consume(ChunkPool.Chunk chunk, int count) {
        chunk.start += count;
        available -= count;
        if (chunk.start == chunk.end) {
            incoming.giveBack(arrived.removeFirst());
            session.wake();
        }
    }

    @Override
    public int available() {
        return available;
    }

    @Override
    public boolean inputEnded() {
        return peerShut || session.endedInOrder();
    }

    @Override
    public void shutdownOutput() {
        outputShut = true;
        submit(true);
        pendingSends++;
        sends.add(Operation.Type.SEND, MemorySegment.NULL, 0, 0, NO_CHUNK);
    }

    @Override
    public void flush() {
        link.flush();
    }

    @Override
    public void close() {
        if (!closing) {
            closing = true;
            submit(true);
            link.close();
        }
    }

    @Override
    public void release() {
        link.release();
    }

    @Override
    public void discard() {
        link.discard();
        outgoing.discard();
        incoming.discard();
    }

    @Override
    public @Nullable String state() {
        return link.state();
    }

    @Override
    public void describe(Map<String, String> details) {
        link.describe(details);
    }
}
