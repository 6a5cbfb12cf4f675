package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * A stream's send buffer. Bytes go straight to the stream while it takes them. The rest wait here, coalesced, and leave
 * on later calls or, if the program makes none, on the worker's thread. One thread may write at a time.
 */
final class SocketSendBuffer {
    /** How long a blocking write waits for a peer that has been reading. Waiting is cheaper than copying twice. */
    private static final long PATIENCE_NANOS = 500_000;

    /** The same for a write that must not block: about what the kernel takes to fill a window. */
    private static final long SPIN_NANOS = 30_000;

    private final FabricStream stream;
    private final Backlog.Sink toStream;
    private final SocketSpinner spinner;
    private final BooleanSupplier hasRoom;
    private final Runnable onWritable;
    private final Runnable onEnded;
    private final Backlog backlog = new Backlog();
    private final Waiters waiters = new Waiters();

    private volatile int waiting;
    private volatile int limit;
    private volatile boolean ending;
    private volatile @Nullable FabricException failure;
    private boolean peerIsReading = true;

    /** How many bytes the stream has taken. The writer counts while nothing waits, and otherwise whoever flushes. */
    private long passed;

    /** Another way to the peer. */
    interface Diversion {
        /** Returns whether the peer has all of {@code rest}, which begins at this position in the output. */
        boolean deliver(long position, Backlog rest);
    }

    /** {@code onEnded} runs, perhaps repeatedly, once {@link #end} has been called and nothing waits any more. */
    SocketSendBuffer(FabricStream stream, Executor worker, SocketSpinner spinner, Runnable onEnded) {
        Runnable drain = this::drain;
        this.stream = stream;
        this.toStream = this::pass;
        this.spinner = spinner;
        this.hasRoom = () -> (stream.readiness() & ByteStream.WRITABLE) != 0;
        this.onWritable = () -> worker.execute(drain);
        this.onEnded = onEnded;
    }

    void setLimit(int bytes) {
        limit = bytes;
        waiters.wake();
    }

    /** The bytes that have been accepted and have not reached the stream. */
    int waiting() {
        return waiting;
    }

    boolean isUnused() {
        return waiting == 0 && passed == 0;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Woken whenever bytes leave, and when the outbox ends or fails. */
    Waiters waiters() {
        return waiters;
    }

    /** Whether a write would return at once. Like the kernel, it says so only when a third is free. */
    boolean isWritable() {
        int bytes = waiting;
        return bytes == 0 || ending || (bytes <= limit / 3 * 2 && !Backlog.isMemoryShort());
    }

    /** Passes on what the stream takes at once, if nothing is waiting ahead of it. */
    long writeDirectly(Buffers sources) throws FabricException {
        if (!isClear()) {
            return 0;
        }
        long count = stream.write(sources);
        passed += count;
        return count;
    }

    /** Accepts what there is room for, and returns that count. It may wait for a moment, but not for room. */
    int write(MemorySegment source, long offset, int length, boolean mayPark) throws FabricException {
        int done = isClear() ? pass(source, offset, length) : 0;
        return done == length ? done : writeBehind(source, offset, length, done, mayPark);
    }

    private int pass(MemorySegment source, long offset, int length) throws FabricException {
        int count = stream.write(source, offset, length);
        passed += count;
        return count;
    }

    private boolean isClear() {
        return waiting == 0 && !ending && failure == null;
    }

    private int writeBehind(MemorySegment source, long offset, int length, int written, boolean mayPark)
            throws FabricException {
        int done = written;
        boolean moved = done > 0;
        long spinUntil = System.nanoTime() + SPIN_NANOS;
        do {
            moved |= waiting > 0 && flush();
            if (waiting == 0) {
                checkOpen();
                int count = pass(source, offset + done, length - done);
                moved |= count > 0;
                done += count;
            }
            peerIsReading |= moved;
        } while (done < length && !ending && peerIsReading && (mayPark ? parkForRoom() : spinForRoom(spinUntil)));
        return done == length ? done : done + keep(source, offset + done, length - done);
    }

    private boolean parkForRoom() {
        try {
            peerIsReading = spinner.spin(hasRoom)
                    || (stream.await(ByteStream.WRITABLE, PATIENCE_NANOS) & ByteStream.WRITABLE) != 0;
            return peerIsReading;
        } catch (FabricException interrupted) {
            return false;
        }
    }

    private boolean spinForRoom(long until) {
        while (System.nanoTime() - until < 0) {
            if (hasRoom.getAsBoolean()) {
                return true;
            }
            Thread.onSpinWait();
        }
        peerIsReading = false;
        return false;
    }

    private int keep(MemorySegment source, long offset, int length) throws FabricException {
        int count;
        boolean first;
        synchronized (this) {
            checkOpen();
            first = waiting == 0;
            count = backlog.append(source, offset, Math.min(length, limit - waiting));
            waiting = backlog.size();
        }
        if (first) {
            drain();
        }
        return count;
    }

    private void checkOpen() throws FabricException {
        FabricException failed = failure;
        if (failed != null) {
            throw failed;
        }
        if (ending) {
            throw new FabricException(Reason.CLOSED, "the output has been shut");
        }
    }

    /** Flushes, and arranges to go on when the stream has room. From the first byte kept, one of these is always due. */
    private void drain() {
        do {
            flush();
        } while (waiting > 0 && !stream.notifyWhen(ByteStream.WRITABLE, onWritable));
    }

    /** Moves what the stream takes now. Returns whether anything moved. */
    boolean flush() {
        boolean moved;
        synchronized (this) {
            try {
                moved = backlog.drainTo(toStream);
            } catch (FabricException e) {
                failure = e;
                backlog.clear();
                moved = true;
            }
            waiting = backlog.size();
        }
        if (moved) {
            changed();
        }
        return moved;
    }

    /** Refuses further bytes. */
    void end() {
        synchronized (this) {
            ending = true;
        }
        changed();
    }

    /** Offers what is waiting to another way to the peer, and forgets it if that returns true. */
    void divert(Diversion way) {
        synchronized (this) {
            if (waiting > 0 && way.deliver(passed, backlog)) {
                backlog.clear();
                waiting = 0;
            }
        }
        changed();
    }

    private void changed() {
        if (ending && waiting == 0) {
            onEnded.run();
        }
        waiters.wake();
    }
}
