package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** The reading side of a link: its stream, and after that whatever the peer {@linkplain Handover handed over}. */
final class SocketInput {
    private final FabricStream stream;
    private final SocketSpinner spinner;
    private final BooleanSupplier readable;
    private volatile boolean shut;
    private volatile @Nullable Rest rest;
    private long position;

    /** The peer's output from {@code start} to {@code end}. If it missed the confirmation, it sends some on the stream too. */
    private record Rest(Backlog bytes, long start, long end) {}

    SocketInput(FabricStream stream, SocketSpinner spinner) {
        this.stream = stream;
        this.spinner = spinner;
        this.readable = () -> (stream.readiness() & ByteStream.READABLE) != 0;
    }

    /** Returns the count of what has arrived, which may be 0, or {@link ByteStream#END}. */
    int read(MemorySegment target, long offset, int length) throws FabricException {
        int count = shut ? ByteStream.END : stream.read(target, offset, length);
        return advance(count, target, offset, length);
    }

    /** As {@link #read}, but returns 0 only when the time has run out. The thread keeps its interrupt status. */
    int readWithin(MemorySegment target, long offset, int length, long timeoutNanos, boolean interruptible)
            throws FabricException {
        int count = read(target, offset, length);
        if (count == 0 && spinner.spin(readable)) {
            count = read(target, offset, length);
        }
        if (count == 0) {
            count = sleepAndRead(target, offset, length, Deadline.after(timeoutNanos), interruptible);
            return advance(count, target, offset, length);
        }
        return count;
    }

    private int sleepAndRead(MemorySegment target, long offset, int length, Deadline deadline, boolean interruptible)
            throws FabricException {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return stream.readWithin(target, offset, length, deadline.remaining());
                } catch (FabricException e) {
                    if (interruptible || e.reason() != Reason.INTERRUPTED) {
                        throw e;
                    }
                    interrupted |= Thread.interrupted();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private int advance(int fromStream, MemorySegment target, long offset, int length) throws FabricException {
        int count = fromStream == ByteStream.END ? readRest(target, offset, length) : fromStream;
        position += Math.max(0, count);
        return count;
    }

    private int readRest(MemorySegment target, long offset, int length) throws FabricException {
        Rest last = rest;
        if (last == null || shut) {
            return ByteStream.END;
        }
        if (position < last.start()) {
            throw new FabricException(
                    Reason.PROTOCOL,
                    "the peer's stream ended at byte " + position + ", but its last bytes begin at " + last.start());
        }
        synchronized (last.bytes()) {
            last.bytes().keepLast(last.end() - position);
            return last.bytes().size() == 0 ? ByteStream.END : last.bytes().read(target, offset, length);
        }
    }

    int available() {
        if (shut) {
            return 0;
        }
        Rest last = rest;
        int arrived = stream.available();
        return last == null ? arrived : Math.clamp(last.end() - position, arrived, Integer.MAX_VALUE);
    }

    /** Drops what has arrived for a closed socket, and returns its count. */
    int dropArrived() {
        int arrived = stream.available();
        try {
            return arrived == 0 ? 0 : Math.max(0, stream.read(MemorySegment.ofArray(new byte[arrived]), 0, arrived));
        } catch (FabricException over) {
            return 0;
        }
    }

    /** Makes every read, a blocked one too, return the end. */
    void shut() {
        shut = true;
        stream.shutdownInput();
    }

    boolean isShut() {
        return shut;
    }

    /** Takes the peer's last bytes, which begin at a position in its output. Returns false if it has them already. */
    synchronized boolean follow(long start, Backlog bytes) {
        if (rest != null) {
            return false;
        }
        rest = new Rest(bytes, start, start + bytes.size());
        return true;
    }

    void discard() {
        Rest last = rest;
        if (last != null) {
            synchronized (last.bytes()) {
                last.bytes().clear();
            }
        }
    }
}
