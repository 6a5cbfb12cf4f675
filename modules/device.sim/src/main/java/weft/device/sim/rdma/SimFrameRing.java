package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.FrameRing;
import weft.device.WorkHandler;

/**
 * One queue pair's frame rings. Each connection gets a capacity of its own, down to two frames, and the reader gives
 * space back late. A frame's bytes are overwritten once it is consumed, so a late use shows.
 */
final class SimFrameRing implements FrameRing {
    private static final int HEADER = Long.BYTES;
    private static final int LARGEST_FRAME = HEADER + LONGEST;
    private static final int POISON = 0xdd;

    private final SimReliablePair pair;
    private final int capacity;
    private final ArrayDeque<Frame> frames = new ArrayDeque<>();

    // The longest frame needs 32 KiB, so these are made when they are first used.
    private @Nullable MemorySegment outgoing;
    private @Nullable MemorySegment shown;
    private SimFrameRing peer = this;

    private int reserved = NONE;
    private int used;
    private int freed;
    private boolean watching = true;
    private boolean blocked;
    private boolean roomIsDue;
    private boolean closed;

    private record Frame(MemorySegment bytes, int length, int tag) {}

    SimFrameRing(SimReliablePair pair) {
        this.pair = pair;
        capacity = LARGEST_FRAME << pair.world.random.nextInt(1, 6);
    }

    void join(SimFrameRing other) {
        peer = other;
        other.peer = this;
    }

    @Override
    public boolean reserve(int length) {
        pair.checkUsable();
        if (length < 0 || length > LONGEST) {
            throw pair.world.breach(pair + " cannot reserve a frame of " + length + " bytes");
        }
        boolean fits = fits(length);
        reserved = fits ? length : NONE;
        return fits;
    }

    @Override
    public boolean hasRoom() {
        pair.checkUsable();
        return fits(LONGEST);
    }

    private boolean fits(int length) {
        boolean fits = peer.used + HEADER + length <= peer.capacity;
        blocked |= !fits;
        return fits;
    }

    @Override
    public void put(int at, MemorySegment source, long offset, int length) {
        BufferAccess.fromBuffer(source, offset, outgoing().asSlice(0, reserved), at, length);
    }

    @Override
    public void publish(int length, int tag) {
        pair.checkUsable();
        if (length != reserved) {
            throw pair.world.breach(pair + " published a frame that it had not reserved");
        }
        reserved = NONE;
        MemorySegment bytes = words(length).copyFrom(outgoing().asSlice(0, length));
        pair.world.log(() -> pair + " publishes a frame of " + length + " bytes");
        peer.frames.add(new Frame(bytes, length, tag));
        peer.used += HEADER + length;
        if (peer.watching) {
            peer.announce();
        }
    }

    @Override
    public MemorySegment outgoing() {
        if (outgoing == null) {
            outgoing = words(LONGEST);
        }
        return outgoing;
    }

    @Override
    public long claim() {
        return 0;
    }

    @Override
    public void abandon() {
        reserved = NONE;
    }

    @Override
    public int next() {
        requireOpen();
        return frames.isEmpty() ? NONE : frames.element().length();
    }

    @Override
    public int tag() {
        return frames.isEmpty() ? 0 : frames.element().tag();
    }

    @Override
    public void get(int from, MemorySegment target, long offset, int length) {
        requireOpen();
        BufferAccess.toBuffer(frames.element().bytes().asSlice(0, next()), from, target, offset, length);
    }

    @Override
    public MemorySegment incoming() {
        shown = frames.element().bytes();
        return shown.asReadOnly();
    }

    @Override
    public long offset() {
        return 0;
    }

    @Override
    public void consume() {
        requireOpen();
        freed += HEADER + frames.remove().length();
        if (shown != null) {
            shown.fill((byte) POISON);
            shown = null;
        }
        watching = true;
        if (pair.working()) {
            pair.queue.list(pair);
        }
        if (frames.isEmpty() || freed >= capacity / 4) {
            used -= freed;
            freed = 0;
            if (peer.blocked) {
                peer.roomIsDue = true;
                peer.announce();
            }
        }
    }

    @Override
    public int unread() {
        return next() == NONE ? 0 : frames.stream().mapToInt(Frame::length).sum();
    }

    @Override
    public int peek(int from, MemorySegment target, long offset, int length) {
        int done = 0;
        int skip = from;
        for (Frame frame : frames) {
            int count = Math.min(frame.length() - skip, length - done);
            BufferAccess.toBuffer(frame.bytes(), skip, target, offset + done, count);
            done += count;
            skip = 0;
        }
        return done;
    }

    @Override
    public void resumeLater() {
        roomIsDue = true;
        pair.queue.list(pair);
    }

    /** The simulator maps no memory, so every remote operation is posted. */
    @Override
    public boolean writeRemote(MemorySegment source, long offset, int length, long remoteAddress, int remoteKey) {
        return false;
    }

    @Override
    public boolean readRemote(MemorySegment target, long offset, int length, long remoteAddress, int remoteKey) {
        return false;
    }

    private void announce() {
        if (pair.working()) {
            pair.announce();
        }
    }

    boolean hasWork() {
        return roomIsDue || (watching && !frames.isEmpty());
    }

    void serve(WorkHandler handler) {
        if (roomIsDue) {
            roomIsDue = false;
            blocked = false;
            handler.onFrameRoom();
        } else {
            watching = false;
            handler.onFrameArrived();
        }
    }

    private void requireOpen() {
        if (closed) {
            throw pair.world.breach("the frame ring of " + pair + " was used after it had been closed");
        }
    }

    private static MemorySegment words(int bytes) {
        return MemorySegment.ofArray(new long[Math.ceilDiv(bytes, Long.BYTES)]);
    }

    @Override
    public void close() {
        closed = true;
    }
}
