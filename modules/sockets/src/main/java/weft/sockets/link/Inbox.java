package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** The reading side of a link: its stream, and after that whatever the peer {@linkplain Handover handed over}. */
final class Inbox {
    private final ByteStream stream;
    private final Spinner spinner;
    private final BooleanSupplier readable;
    private volatile boolean shut;
    private volatile @Nullable Backlog rest;

    Inbox(ByteStream stream, Spinner spinner) {
        this.stream = stream;
        this.spinner = spinner;
        this.readable = () -> (stream.readiness() & ByteStream.READABLE) != 0;
    }

    /** Returns the count of what has arrived, which may be 0, or {@link ByteStream#END}. */
    int read(MemorySegment target, long offset, int length) throws FabricException {
        int count = shut ? ByteStream.END : stream.read(target, offset, length);
        return count == ByteStream.END ? readRest(target, offset, length) : count;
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
            return count == ByteStream.END ? readRest(target, offset, length) : count;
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

    private int readRest(MemorySegment target, long offset, int length) {
        Backlog bytes = rest;
        if (bytes == null || shut) {
            return ByteStream.END;
        }
        synchronized (bytes) {
            return bytes.size() == 0 ? ByteStream.END : bytes.read(target, offset, length);
        }
    }

    int available() {
        Backlog bytes = rest;
        return shut ? 0 : stream.available() + (bytes == null ? 0 : bytes.size());
    }

    /** Makes every read, a blocked one too, return the end. */
    void shut() {
        shut = true;
        stream.shutdownInput();
    }

    boolean isShut() {
        return shut;
    }

    /** Takes the bytes that follow the end of the stream. */
    void follow(Backlog bytes) {
        rest = bytes;
    }

    void discard() {
        Backlog bytes = rest;
        if (bytes != null) {
            synchronized (bytes) {
                bytes.clear();
            }
        }
    }
}
