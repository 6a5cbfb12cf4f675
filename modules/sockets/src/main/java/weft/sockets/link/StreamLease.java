package weft.sockets.link;

import static weft.fabric.ByteStream.END;
import static weft.fabric.ByteStream.HANG_UP;
import static weft.fabric.ByteStream.READABLE;
import static weft.fabric.ByteStream.WRITABLE;

import java.lang.foreign.MemorySegment;
import weft.fabric.Buffers;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * One socket's time on a {@link PooledStream}. It ends its output with a {@linkplain Marks mark}, which leaves the stream whole
 * for the next socket. Whenever that is not simple, such as with bytes unread, no room or a sleeping thread, it ends
 * the stream itself, as any wire does.
 *
 * <p>Invariant: every call that moves bytes holds the monitor and finds {@code over} unset, so none can reach the next
 * socket's.
 */
final class StreamLease extends FabricStream {
    private final PooledStream line;
    private final Marks marks;
    private final MemorySegment peeked = MemorySegment.ofArray(new byte[1]);
    private long written;
    private long read;
    private int sleepers;
    private boolean selected;
    private boolean inputShut;
    private boolean outputShut;
    private boolean spoilt;
    private boolean over;

    StreamLease(PooledStream line) {
        super(line.wire());
        this.line = line;
        this.marks = line.marks();
        marks.offer();
    }

    @Override
    synchronized int read(MemorySegment target, long offset, int length) throws FabricException {
        checkOpen();
        int count = Math.min(length, available());
        if (count > 0) {
            count = super.read(target, offset, count);
            read += count;
            return count;
        }
        // Bytes that have come just now may follow a mark, so they wait for the next call.
        return inputShut || read >= marks.peerEnd()
                ? END
                : Math.min(0, endpoint().stream().peek(peeked, 0, 1));
    }

    @Override
    int readWithin(MemorySegment target, long offset, int length, long timeoutNanos) throws FabricException {
        await(READABLE, timeoutNanos);
        return read(target, offset, length);
    }

    @Override
    synchronized int available() {
        if (over) {
            return 0;
        }
        marks.offer();
        int arrived = super.available();
        return Math.clamp(marks.peerEnd() - read, 0, arrived);
    }

    @Override
    synchronized int write(MemorySegment source, long offset, int length) throws FabricException {
        checkOutput();
        int count = super.write(source, offset, length);
        written += count;
        return count;
    }

    @Override
    synchronized long write(Buffers sources) throws FabricException {
        checkOutput();
        long count = super.write(sources);
        written += count;
        return count;
    }

    private void checkOpen() throws FabricException {
        if (over) {
            throw new FabricException(Reason.CLOSED, "the socket has been closed");
        }
    }

    private void checkOutput() throws FabricException {
        checkOpen();
        marks.offer();
        if (outputShut) {
            throw new FabricException(Reason.CLOSED, "the output has been shut");
        }
        if (marks.peerHasClosed()) {
            throw new FabricException(Reason.PEER_CLOSED, "the peer has closed its socket");
        }
    }

    @Override
    synchronized int readiness() {
        if (over) {
            return READABLE | WRITABLE | HANG_UP;
        }
        marks.offer();
        int readiness = super.readiness();
        return readiness
                | (inputShut ? READABLE : 0)
                | (outputShut ? WRITABLE : 0)
                | (marks.peerHasClosed() ? WRITABLE | HANG_UP : 0);
    }

    @Override
    int await(int wanted, long timeoutNanos) throws FabricException {
        synchronized (this) {
            int readiness = readiness();
            if ((readiness & wanted) != 0) {
                return readiness;
            }
            sleepers++;
        }
        try {
            return super.await(wanted, timeoutNanos);
        } finally {
            synchronized (this) {
                sleepers--;
            }
        }
    }

    @Override
    synchronized boolean notifyWhen(int wanted, Runnable action) {
        selected |= (wanted & READABLE) != 0;
        return (wanted == 0 || (readiness() & wanted) == 0) && super.notifyWhen(wanted, action);
    }

    @Override
    synchronized void shutdownInput() {
        inputShut = true;
        if (!over && (sleepers > 0 || selected)) {
            spoilt = true;
            super.shutdownInput(); // Nothing else wakes them.
        }
    }

    @Override
    synchronized void shutdownOutput() {
        if (!over && !outputShut) {
            outputShut = true;
            if (spoilt || !marks.send(written, Marks.OUTPUT_SHUT)) {
                spoilt = true;
                super.shutdownOutput();
            }
        }
    }

    @Override
    void close() {
        boolean whole;
        synchronized (this) {
            if (over) {
                return;
            }
            whole = !spoilt && sleepers == 0 && available() == 0 && marks.send(written, Marks.CLOSED);
            whole &= available() == 0; // A peer that filled the ring before the mark came waits for the stream to end.
            over = true;
        }
        if (whole) {
            line.vacate(read);
        } else {
            line.close();
        }
    }

    @Override
    public void abort() {
        synchronized (this) {
            if (over) {
                return;
            }
            over = true;
        }
        line.abort();
    }
}
