package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.Region;

/**
 * A stream between a client and one listener that carries one socket after another. Once both sides have closed a
 * socket, the client sends a {@link SocketGreeting} down the stream, and the listener either answers with its own or ends the
 * stream. Belongs to one thread at a time: {@link StreamPool} decides which.
 */
public final class PooledStream {
    private final StreamPool owner;
    private final FabricStream wire;
    private final Marks marks;
    private final Side side;
    private final byte[] heard = new byte[SocketGreeting.BYTES];
    private final MemorySegment ear = MemorySegment.ofArray(heard);
    private int heardCount;
    private long lastSocketRead;
    private boolean peerShut;
    private boolean peerLeft;

    /** Which end of a line this is. */
    public sealed interface Side {}

    /** The end that connected to {@code server}. */
    public record Caller(InetSocketAddress server) implements Side {}

    /** The end that accepted. {@code onCall} must {@link #greet} the line and {@link #let} it, or abort it. */
    public record Callee(BiConsumer<PooledStream, SocketGreeting> onCall) implements Side {}

    PooledStream(StreamPool owner, FabricStream wire, Region marks, Side side) {
        this.owner = owner;
        this.wire = wire;
        this.marks = new Marks(wire.endpoint(), marks);
        this.side = side;
    }

    FabricStream wire() {
        return wire;
    }

    Marks marks() {
        return marks;
    }

    Side side() {
        return side;
    }

    /** Begins the next socket. */
    public FabricStream let() {
        return new StreamLease(this);
    }

    /** Takes the stream back from a socket that has read this many bytes, and sent its last mark. */
    void vacate(long read) {
        lastSocketRead = read;
        heardCount = 0;
        peerShut = false;
        peerLeft = false;
        owner.rest(this);
    }

    /**
     * Whether the peer has closed its socket too.
     *
     * @throws FabricException if the line cannot be used again, as when the peer wrote to a socket that had been closed
     */
    boolean isFree() throws FabricException {
        while (!peerLeft && receive(0, 1) > 0) {
            byte kind = heard[0];
            if (marks.peerEnd() != lastSocketRead
                    || (kind != Marks.CLOSED && (kind != Marks.OUTPUT_SHUT || peerShut))) {
                throw new FabricException(Reason.CLOSED, "bytes came for a socket that had been closed");
            }
            peerShut = true;
            peerLeft = kind == Marks.CLOSED;
        }
        return peerLeft;
    }

    /** Sends this side's greeting on a free line, and returns whether it went. */
    public boolean greet(SocketGreeting mine) {
        marks.clear();
        try {
            return wire.write(MemorySegment.ofArray(mine.toBytes()), 0, SocketGreeting.BYTES) == SocketGreeting.BYTES;
        } catch (FabricException e) {
            return false;
        }
    }

    /**
     * The peer's greeting, once all of it has come.
     *
     * @throws FabricException if it never will
     */
    public @Nullable SocketGreeting hear() throws FabricException {
        if (isFree() && heardCount < heard.length) {
            heardCount += receive(heardCount, heard.length - heardCount);
        }
        if (heardCount < heard.length) {
            return null;
        }
        SocketGreeting peer = SocketGreeting.parse(heard);
        if (peer == null) {
            throw new FabricException(Reason.PROTOCOL, "the peer sent no greeting between two sockets");
        }
        return peer;
    }

    /** Arranges for an action to run, inside the fabric, when there is more to {@link #hear}. False if there is. */
    public boolean notifyWhenHeard(Runnable action) {
        return wire.notifyWhen(ByteStream.READABLE, action);
    }

    private int receive(int offset, int length) throws FabricException {
        int count = wire.read(ear, offset, length);
        if (count == ByteStream.END) {
            throw new FabricException(Reason.PEER_CLOSED, "the peer has ended the stream");
        }
        return count;
    }

    /** Ends the stream in order, since the peer's socket may have bytes still to read. */
    void close() {
        wire.close();
        owner.retire(this);
    }

    /** Ends the stream at once. */
    public void abort() {
        wire.abort();
        owner.retire(this);
    }

    /** Frees what is left, if the stream is over. */
    boolean tryFree() {
        EndpointState state = wire.endpoint().state();
        boolean over = state == EndpointState.CLOSED || state == EndpointState.FAILED;
        if (over) {
            marks.free();
        }
        return over;
    }
}
