package weft.sockets.link;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SelectionKey;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * A connection on a fabric that behaves as a kernel socket does. One thread may read while another writes; any may shut
 * or close it. Calls on a closed link throw {@link AsynchronousCloseException}.
 */
public final class SocketLink {
    /** Linux lets a send buffer grow to 4 MiB. It doubles whatever size it is asked for, so this stands for that. */
    public static final int DEFAULT_SEND_BUFFER = 2 << 20;

    private static final int LARGEST_BUFFER = 32 << 20;
    private static final int DEFAULT_RECEIVE_BUFFER = 128 << 10;
    private static final long ORPHAN_CHECK_MILLIS = 1000;

    private final SocketLinks owner;
    private final FabricStream stream;
    private final SocketSendBuffer outbox;
    private final SocketInput inbox;
    private final Route route;
    private final SocketGreeting mine;
    private final SocketGreeting peer;
    private final AtomicBoolean released = new AtomicBoolean();

    private volatile boolean closed;

    private volatile boolean outputShut;
    private volatile boolean reset;

    private boolean writeFailed;

    SocketLink(SocketLinks owner, FabricStream stream, Route route, SocketGreeting mine, SocketGreeting peer) {
        this.owner = owner;
        this.stream = stream;
        this.outbox =
                new SocketSendBuffer(stream, owner.worker(), new SocketSpinner(owner.spinNanos()), this::onOutputEnded);
        this.inbox = new SocketInput(stream, new SocketSpinner(owner.spinNanos()));
        this.route = route;
        this.mine = mine;
        this.peer = peer;
        setSendBuffer(DEFAULT_SEND_BUFFER);
    }

    /** Its addresses, device and counters. */
    public Route route() {
        return route;
    }

    /** Lets a writer get as far ahead as with this {@code SO_SNDBUF} and the peer's {@code SO_RCVBUF}. */
    public void setSendBuffer(int bytes) {
        int receiveBuffer = Math.clamp(peer.receiveBuffer(), DEFAULT_RECEIVE_BUFFER, LARGEST_BUFFER);
        outbox.setLimit(2 * (Math.min(bytes, LARGEST_BUFFER) + receiveBuffer));
    }

    /** Reads what has arrived, and returns its count, which may be 0, or -1 at the end. */
    public int read(MemorySegment target, long offset, int length) throws IOException {
        try {
            return counted(inbox.read(target, offset, length));
        } catch (FabricException e) {
            throw onReadFailed(e);
        }
    }

    /**
     * Waits until there is something to read, and reads it. {@code length} must be positive.
     *
     * @param interruptible whether an interrupt throws {@link InterruptedIOException}; the thread keeps its status
     */
    public int readBlocking(MemorySegment target, long offset, int length, long timeoutNanos, boolean interruptible)
            throws IOException {
        try {
            int count = inbox.readWithin(target, offset, length, timeoutNanos, interruptible);
            if (count == 0) {
                throw new SocketTimeoutException("Read timed out");
            }
            return counted(count);
        } catch (FabricException e) {
            throw onReadFailed(e);
        }
    }

    private int counted(int count) throws AsynchronousCloseException {
        if (count == ByteStream.END) {
            checkOpen();
        } else {
            route.onReceived(count);
        }
        return count;
    }

    private IOException onReadFailed(FabricException cause) throws AsynchronousCloseException {
        checkOpen();
        if (cause.reason() == Reason.INTERRUPTED) {
            return new InterruptedIOException();
        }
        reset = true;
        return new SocketException("Connection reset", cause);
    }

    /** How many bytes could be read now. */
    public int available() {
        return inbox.available();
    }

    /** Writes what there is room for, and returns that count. */
    public int write(MemorySegment source, long offset, int length) throws IOException {
        return offer(source, offset, length, false);
    }

    /** Writes as much as goes straight to the peer, which may be less than there is room for. */
    public long writeDirectly(Buffers sources) {
        try {
            long count = outbox.writeDirectly(sources);
            route.onSent(count);
            return count;
        } catch (FabricException reportedByTheNextWrite) {
            return 0;
        }
    }

    /** Writes everything, waiting for room. See {@link #readBlocking} for {@code interruptible}. */
    public void writeBlocking(MemorySegment source, long offset, int length, boolean interruptible) throws IOException {
        int done = offer(source, offset, length, true);
        while (done < length) {
            outbox.waiters().await(outbox::isWritable, Deadline.NEVER, interruptible);
            done += offer(source, offset + done, length - done, true);
        }
    }

    private int offer(MemorySegment source, long offset, int length, boolean mayPark) throws IOException {
        try {
            int count = outbox.write(source, offset, length, mayPark);
            route.onSent(count);
            return count;
        } catch (FabricException e) {
            return onWriteFailed(e, length);
        }
    }

    private int onWriteFailed(FabricException cause, int length) throws IOException {
        checkOpen();
        boolean first = !writeFailed && !reset && !outputShut;
        writeFailed = true;
        if (first && cause.reason() == Reason.PEER_CLOSED && !outbox.hasFailed() && length <= DEFAULT_SEND_BUFFER) {
            return length; // TCP learns that the peer has closed from its answer to this write, and fails the next.
        }
        throw new IOException(first ? "Connection reset by peer" : "Broken pipe", cause);
    }

    /** Stands in for an urgent byte, which a receiver drops by default: fails as a write would, and sends nothing. */
    public void probe() throws IOException {
        checkOpen();
        if (outputShut || (stream.readiness() & ByteStream.HANG_UP) != 0) {
            Reason reason = stream.endpoint().failure() == null ? Reason.PEER_CLOSED : Reason.CONNECTION_LOST;
            onWriteFailed(new FabricException(reason, "the connection is over"), 1);
        }
    }

    private void checkOpen() throws AsynchronousCloseException {
        owner.departure().holdIfExiting();
        if (closed) {
            throw new AsynchronousCloseException();
        }
    }

    /** Which of {@link SelectionKey#OP_READ} and {@link SelectionKey#OP_WRITE} hold, among those of interest. */
    public int readyOps(int interest) {
        int readiness = stream.readiness();
        if ((readiness & ByteStream.WRITABLE) != 0 && outbox.waiting() > 0) {
            outbox.flush();
        }
        int ready = (readiness & ByteStream.READABLE) != 0 ? SelectionKey.OP_READ : 0;
        return (outbox.isWritable() ? ready | SelectionKey.OP_WRITE : ready) & interest;
    }

    /** Arranges for an action to run once when one of those operations may be ready. False if one is already. */
    public boolean notifyWhen(int interest, Runnable action) {
        if ((interest & SelectionKey.OP_WRITE) != 0) {
            outbox.waiters().add(action);
            if (outbox.isWritable()) {
                return false;
            }
        }
        return (interest & SelectionKey.OP_READ) == 0 || stream.notifyWhen(ByteStream.READABLE, action);
    }

    /** Takes back {@link #notifyWhen}. */
    public void forget(Runnable action) {
        outbox.waiters().remove(action);
        stream.notifyWhen(0, action);
    }

    /** Makes reads return the end. */
    public void shutdownInput() {
        inbox.shut();
    }

    /** Whether {@link #shutdownInput} has been called. */
    public boolean isInputShut() {
        return inbox.isShut();
    }

    /** Ends the output after what has been written. */
    public void shutdownOutput() {
        outputShut = true;
        outbox.end();
    }

    /**
     * Closes. What has been written still leaves.
     *
     * @param lingerSeconds as {@code SO_LINGER}: negative not to wait for that, and 0 to reset the connection instead
     */
    public void close(int lingerSeconds) {
        if (lingerSeconds == 0) {
            abort();
            return;
        }
        if (closed) {
            return;
        }
        closed = true;
        outbox.end();
        if (outbox.waiting() > 0) {
            stream.shutdownInput(); // Wakes a reader.
            watchOrphan(outbox.waiting(), 0);
            awaitSent(TimeUnit.SECONDS.toNanos(Math.max(0, lingerSeconds)));
        }
        owner.departure().onClosed(this);
    }

    /**
     * Whether bytes are unread, for which TCP resets a connection at its close, and a reset would lose none written. The
     * stream does not tell whether what it took has arrived, so that means none at all.
     */
    public boolean deservesReset() {
        return !outputShut && outbox.isUnused() && available() > 0;
    }

    /** Closes, drops what has not left, and lets the peer see a reset. */
    public void abort() {
        closed = true;
        stream.abort();
        outbox.end();
        outbox.flush();
    }

    /** Whether the connection failed before it was ever up. */
    public boolean neverConnected() {
        return stream.neverConnected();
    }

    /**
     * Drops what the peer writes to a closed socket, and resets a peer that goes on with that and reads nothing. TCP
     * does so at the first byte, but by then has delivered some of what still waits here.
     */
    private void watchOrphan(int waitingBefore, long droppedBefore) {
        Runnable check = () -> {
            long dropped = droppedBefore + inbox.dropArrived();
            int waiting = outbox.waiting();
            if (waiting == waitingBefore && dropped > DEFAULT_RECEIVE_BUFFER) {
                abort();
            } else if (waiting > 0) {
                watchOrphan(waiting, dropped);
            }
        };
        var _ = owner.worker().schedule(check, ORPHAN_CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void onOutputEnded() {
        if (!closed) {
            stream.shutdownOutput();
        } else if (released.compareAndSet(false, true)) {
            stream.close();
            inbox.discard();
            owner.forget(this);
        }
    }

    /** Waits for the send buffer to empty, and returns whether it has. */
    boolean awaitSent(long timeoutNanos) {
        try {
            return outbox.waiters().await(() -> outbox.waiting() == 0, timeoutNanos, false);
        } catch (InterruptedIOException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Takes the peer's last bytes, which begin at a position in its output. Returns false if nobody will read them. */
    boolean receiveRest(long position, Backlog rest) {
        return inbox.follow(position, rest) && !closed;
    }

    boolean isClosed() {
        return closed;
    }

    FabricStream wire() {
        return stream;
    }

    SocketLinks owner() {
        return owner;
    }

    SocketSendBuffer outbox() {
        return outbox;
    }

    SocketGreeting peer() {
        return peer;
    }

    SocketGreeting mine() {
        return mine;
    }
}
