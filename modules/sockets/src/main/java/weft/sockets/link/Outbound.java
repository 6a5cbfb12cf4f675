package weft.sockets.link;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.sockets.io.SegmentView;

/**
 * Writes a connection's bytes to TCP, or to a {@link Bypass} while that has room. It keeps no byte of its own, so
 * whatever a write accepted outlives this process. Thread-safe.
 */
public final class Outbound extends Direction {
    private static final int GATHERED = 16;

    /** A long write goes to TCP in pieces, between which it can move. */
    private static final int KERNEL_PIECE = 1 << 20;

    private static final int FILE_PIECE = 64 << 10;
    private static final ThreadLocal<ByteBuffer> FILE_PIECES = new ThreadLocal<>();

    /** A reader's recall is looked for once in so many writes. */
    private static final int WRITES_PER_CHECK = 16;

    /** A connection that started on Weft waits this many times longer for room, to outlast a reader's cold start. */
    private static final int EARLY_PATIENCE = 100;

    private static final String FULL = "the reader left the ring full";
    private static final String RECALLED = "the reader has closed, or needs TCP";

    private final MovePolicy policy;
    private final AtomicBoolean watchingFull = new AtomicBoolean();
    private SegmentView @Nullable [] gatheredViews;
    private @Nullable Buffers gathered;

    // The timers read these two loosely. A stale value at worst goes back to TCP.
    private long writes;
    private long units;

    Outbound(SocketConnection connection, @Nullable TrafficMeter meter, MovePolicy policy) {
        super(connection, meter);
        this.policy = policy;
    }

    @Override
    void onAttached(Bypass attached) {
        if (!attached.isEarly()) {
            reviewLater(attached, 0, 0);
        } else if (connection.route().outgoing()) {
            attached.agreed = true; // A listener agrees by accepting.
        }
    }

    /** The blocking write of a socket's stream, where {@code kernel} is that of the JDK's socket. */
    public void write(OutputStream kernel, byte[] source, int offset, int length) throws IOException {
        lock.lock();
        try {
            for (int done = 0; done < length; ) {
                int piece = Math.min(length - done, KERNEL_PIECE);
                Bypass target = target(piece);
                if (target != null) {
                    done += put(target, view.of(source), offset + done, piece, true);
                } else {
                    kernel.write(source, offset + done, piece);
                    countKernel(piece);
                    done += piece;
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** As {@link SocketChannel#write(ByteBuffer)}. */
    public int write(SocketChannel kernel, ByteBuffer source, boolean blocking) throws IOException {
        lock.lock();
        try {
            int done = 0;
            for (Bypass target; source.hasRemaining() && (target = target(source.remaining())) != null; ) {
                int position = source.position();
                int count = put(target, view.of(source), position, source.remaining(), blocking);
                source.position(position + count);
                done += count;
                if (!source.hasRemaining() || (!blocking && (done > 0 || target.equals(bypass)))) {
                    return done;
                }
            }
            int count = kernel.write(source);
            countKernel(count);
            return done + count;
        } finally {
            lock.unlock();
        }
    }

    /** As {@link SocketChannel#write(ByteBuffer[], int, int)}. */
    public long write(SocketChannel kernel, ByteBuffer[] sources, int offset, int length, boolean blocking)
            throws IOException {
        lock.lock();
        try {
            long total = 0;
            for (int i = offset; i < offset + length; i++) {
                total += sources[i].remaining();
            }
            long done = 0;
            int from = offset;
            for (Bypass target; done < total && (target = target(total - done)) != null; ) {
                while (!sources[from].hasRemaining()) {
                    from++;
                }
                long count = gather(target, sources, from, Math.min(offset + length, from + GATHERED), blocking);
                done += count;
                if (done == total || (!blocking && count == 0 && (done > 0 || target.equals(bypass)))) {
                    return done;
                }
            }
            long count = kernel.write(sources, offset, length);
            countKernel(count);
            return done + count;
        } finally {
            lock.unlock();
        }
    }

    /** As {@link FileChannel#transferTo}, which on TCP is the kernel's {@code sendfile}. */
    public long transfer(SocketChannel kernel, FileChannel file, long position, long count, boolean blocking)
            throws IOException {
        lock.lock();
        try {
            long done = 0;
            while (done < count) {
                long piece = Math.min(count - done, bypass == null ? Long.MAX_VALUE : KERNEL_PIECE);
                if (target(piece) == null) {
                    long sent = file.transferTo(position + done, piece, kernel);
                    countKernel(sent);
                    done += sent;
                    if (sent < piece) {
                        break;
                    }
                } else if (!blocking && !isReady() && isDiverted()) {
                    break;
                } else {
                    ByteBuffer bytes = filePiece().clear().limit((int) Math.min(piece, FILE_PIECE));
                    if (file.read(bytes, position + done) <= 0) {
                        break;
                    }
                    done += write(kernel, bytes.flip(), blocking);
                    if (bytes.hasRemaining()) {
                        break;
                    }
                }
            }
            return done;
        } finally {
            lock.unlock();
        }
    }

    /** Goes back to TCP for good. The reason is null if the program has ended the output. */
    public void end(@Nullable String why) {
        leave(pin(), why);
    }

    /** Whether a selector must ask {@link #isReady}, and not the kernel. */
    boolean isDiverted() {
        Bypass target = bypass;
        return target != null && target.switched;
    }

    boolean isReady() {
        Bypass target = bypass;
        if (target == null || (target.stream.readiness() & ByteStream.WRITABLE) != 0) {
            return target != null;
        }
        watchFull(target);
        return false;
    }

    boolean notifyWhenReady(Runnable action) {
        Bypass target = bypass;
        return target != null && target.stream.notifyWhen(ByteStream.WRITABLE, action);
    }

    /** The bypass for the next bytes; or null if they are to go on TCP, having announced them if need be. */
    private @Nullable Bypass target(long length) {
        Bypass target = bypass;
        return target == null || target.switched ? target : negotiate(target, length);
    }

    private @Nullable Bypass negotiate(Bypass target, long length) {
        try {
            if (target.isConnecting()) {
                return null;
            } else if (!target.hearReader()) {
                leave(target, RECALLED);
            } else if (target.agreed && onKernel == target.limit) {
                if (target.sendWord(Bypass.SWITCH)) {
                    target.switched = true;
                    connection.onSwitched(this, target);
                    return target;
                }
                leave(target, FULL);
            } else if (onKernel + length > target.limit) {
                target.limit = onKernel + length;
                if (!target.sendWord(target.limit)) {
                    leave(target, FULL);
                }
            }
        } catch (FabricException e) {
            leave(target, e.getMessage());
        }
        return null;
    }

    /** Writes what fits. Returns 0 if nothing did, after waiting for room if {@code blocking}. */
    private int put(Bypass target, MemorySegment source, long offset, int length, boolean blocking)
            throws FabricException {
        try {
            int count = target.stream.write(source, offset, length);
            onPut(target, count, blocking);
            return count;
        } catch (FabricException e) {
            return onFailure(target, e);
        }
    }

    /** As {@link #put}, so that a header and its body travel together. */
    private long gather(Bypass target, ByteBuffer[] sources, int from, int to, boolean blocking)
            throws FabricException {
        if (gathered == null || gatheredViews == null) {
            gathered = Buffers.withCapacity(GATHERED);
            gatheredViews = new SegmentView[GATHERED];
            Arrays.setAll(gatheredViews, _ -> new SegmentView());
        }
        long count;
        try {
            for (int i = from; i < to; i++) {
                gathered.add(gatheredViews[i - from].of(sources[i]), sources[i].position(), sources[i].remaining());
            }
            count = target.stream.write(gathered);
        } catch (FabricException e) {
            return onFailure(target, e);
        } finally {
            gathered.clear();
        }
        long left = count;
        for (int i = from; left > 0; i++) {
            int taken = (int) Math.min(left, sources[i].remaining());
            sources[i].position(sources[i].position() + taken);
            left -= taken;
        }
        onPut(target, count, blocking);
        return count;
    }

    private void onPut(Bypass target, long count, boolean blocking) {
        if (count > 0) {
            onWeft += count;
            units += MovePolicy.units(count);
            if (++writes % WRITES_PER_CHECK == 0 && target.isReadable()) {
                leave(target, RECALLED);
            }
        } else if (!blocking) {
            watchFull(target);
        } else {
            try {
                if ((target.stream.await(ByteStream.WRITABLE, patience(target)) & ByteStream.WRITABLE) == 0) {
                    leave(target, FULL);
                }
            } catch (FabricException interrupted) {
                leave(target, FULL); // The kernel's socket knows what an interrupt means for this caller.
            }
        }
    }

    /** If the stream has merely ended, the kernel says what has become of the connection. */
    private int onFailure(Bypass target, FabricException failure) throws FabricException {
        leave(target, failure.reason() == Reason.PEER_CLOSED ? RECALLED : failure.getMessage());
        if (failure.reason() == Reason.BAD_BUFFER) {
            throw failure;
        }
        return 0;
    }

    /** A writer that does not block is sent back to TCP by a timer, which also wakes its selector. */
    private void watchFull(Bypass target) {
        if (watchingFull.get() || !watchingFull.compareAndSet(false, true)) {
            return;
        }
        long before = writes;
        Runnable check = () -> {
            watchingFull.set(false);
            Bypass current = bypass;
            if (current != null && current.switched && (current.stream.readiness() & ByteStream.WRITABLE) == 0) {
                if (writes == before) {
                    leave(current, FULL);
                } else {
                    watchFull(current);
                }
            }
        };
        if (!connection.owner.schedule(check, patience(target))) {
            watchingFull.set(false);
            leave(target, FULL);
        }
    }

    private long patience(Bypass target) {
        return policy.patienceNanos() * (target.isEarly() ? EARLY_PATIENCE : 1);
    }

    /**
     * Slow traffic goes back soon, but a pause does not, since the next burst would pay for moving again.
     *
     * @param quiet the reviews in a row that found too little traffic
     * @param slow the latest of those that found some
     */
    private void reviewLater(Bypass target, int quiet, int slow) {
        long before = units;
        boolean first = !target.switched;
        Runnable review = () -> {
            boolean busy = first || units - before >= policy.unitsToStay();
            int nowQuiet = busy ? 0 : quiet + 1;
            int nowSlow = busy || units == before ? 0 : slow + 1;
            if (!target.switched || nowQuiet == MovePolicy.QUIET_REVIEWS || nowSlow == MovePolicy.SLOW_REVIEWS) {
                leave(target, "it is no longer busy");
            } else if (target.equals(bypass)) {
                reviewLater(target, nowQuiet, nowSlow);
            }
        };
        if (!connection.owner.schedule(review, policy.reviewNanos())) {
            leave(target, "this process cannot start a thread");
        }
    }

    /** A platform thread keeps its buffer, as it keeps the JDK's. Virtual threads are too many for that. */
    private static ByteBuffer filePiece() {
        if (Thread.currentThread().isVirtual()) {
            return ByteBuffer.allocate(FILE_PIECE);
        }
        ByteBuffer piece = FILE_PIECES.get();
        if (piece == null) {
            piece = ByteBuffer.allocateDirect(FILE_PIECE);
            FILE_PIECES.set(piece);
        }
        return piece;
    }
}
