package weft.sockets.link;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Region;

/**
 * How the two sides of a {@link PooledStream} tell each other where a socket's bytes end, with no framing among those bytes. A
 * side writes a mark into a region of its peer, and then one byte into the stream, which wakes a reader and shows that
 * the mark is whole. Not thread-safe.
 *
 * <pre>
 * 0: the socket's count of bytes   8: its complement, so that half a mark is none   16: 1 once the socket is closed
 * </pre>
 */
final class Marks {
    static final int BYTES = 24;
    static final long NO_END = Long.MAX_VALUE;

    // The byte that follows a mark.
    static final byte OUTPUT_SHUT = 'S';
    static final byte CLOSED = 'C';

    private static final int END = 0;
    private static final int COMPLEMENT = 8;
    private static final int IS_CLOSED = 16;

    private final Endpoint endpoint;
    private final Region region;
    private final MemorySegment theirs;
    private final MemorySegment mine = MemorySegment.ofArray(new long[BYTES / Long.BYTES]);
    private final MemorySegment signal = MemorySegment.ofArray(new byte[1]);
    private boolean offered;

    Marks(Endpoint endpoint, Region region) {
        this.endpoint = endpoint;
        this.region = region;
        this.theirs = region.segment();
    }

    /** Lets the peer write its marks. Until the connection is up, this has no effect. */
    void offer() {
        if (!offered && endpoint.state() != EndpointState.CONNECTING) {
            offered = true;
            try {
                endpoint.mappedWrites().map(region, 0);
            } catch (FabricException refused) {
                // A peer that cannot write a mark ends the stream itself.
            }
        }
    }

    /** Returns false if the peer cannot be told at once. The caller must then end the stream itself. */
    boolean send(long end, byte kind) {
        mine.set(JAVA_LONG, END, end);
        mine.set(JAVA_LONG, COMPLEMENT, ~end);
        mine.set(JAVA_LONG, IS_CLOSED, kind == CLOSED ? 1 : 0);
        signal.fill(kind);
        try {
            return endpoint.mappedWrites().write(mine, 0, BYTES, 0) == BYTES
                    && endpoint.stream().write(signal, 0, 1) == 1;
        } catch (FabricException e) {
            return false;
        }
    }

    /** How many bytes the peer's socket has written in all, or {@link #NO_END}. Ask after looking at the stream. */
    long peerEnd() {
        VarHandle.acquireFence();
        long end = theirs.get(JAVA_LONG, END);
        return end >= 0 && theirs.get(JAVA_LONG, COMPLEMENT) == ~end ? end : NO_END;
    }

    boolean peerHasClosed() {
        VarHandle.acquireFence();
        return theirs.get(JAVA_LONG, IS_CLOSED) != 0;
    }

    /** Call when the peer's last mark has come, and before it can have another socket. */
    void clear() {
        theirs.fill((byte) 0);
    }

    /** Call when the connection is over: a mark that met no region would break it. */
    void free() {
        region.close();
    }
}
