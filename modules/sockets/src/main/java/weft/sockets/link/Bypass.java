package weft.sockets.link;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * One end of a Weft stream that takes over one direction of a TCP connection, once.
 *
 * <p>Before each write to TCP, the writer sends a <em>limit</em>: how many bytes TCP will have carried after it. A
 * reader that has seen one <em>agrees</em> to read no byte of TCP beyond the latest limit, so it is never left blocked
 * in the kernel. The writer then sends {@link #SWITCH} in place of a limit, and the program's bytes follow unframed.
 * The end of the stream, for which there is always room, means that the bytes go on in TCP.
 *
 * <p>The package's fields belong to the holder of the direction's lock. Closing is thread-safe.
 */
public final class Bypass {
    static final long SWITCH = -1;

    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    final ByteStream stream;
    long limit;
    boolean agreed;
    volatile boolean switched;

    private final Endpoint endpoint;
    private final CompletionQueue queue;
    private final String device;
    private final boolean early;
    private final Runnable onClose;
    private final AtomicBoolean closed = new AtomicBoolean();
    private final MemorySegment word = MemorySegment.ofArray(new byte[Long.BYTES]);
    private int wordBytes;

    /**
     * Takes over an endpoint and its queue.
     *
     * @param early whether it was made before the TCP connection, and so begins at the first byte
     */
    public Bypass(Endpoint endpoint, CompletionQueue queue, String device, boolean early, Runnable onClose) {
        this.endpoint = endpoint;
        this.queue = queue;
        this.stream = endpoint.stream();
        this.device = device;
        this.early = early;
        this.onClose = onClose;
    }

    /** For its addresses and its state. */
    public Endpoint endpoint() {
        return endpoint;
    }

    /** The device that carries it. */
    public String device() {
        return device;
    }

    /** Whether bytes, the end or a failure have arrived. */
    public boolean isReadable() {
        return (stream.readiness() & ByteStream.READABLE) != 0;
    }

    boolean isEarly() {
        return early;
    }

    /** Whether this direction's bytes are on Weft, or will be from the first. */
    boolean isInUse() {
        return switched || early;
    }

    /** On shared memory, what a write accepted is in the reader's own mapping. An adapter may lose it. */
    boolean outlivesWriter() {
        return device.equals("shm");
    }

    boolean isConnecting() {
        return endpoint.state() == EndpointState.CONNECTING;
    }

    /** For the writer: sends a limit or the switch. Returns false if there was no room for all of it. */
    boolean sendWord(long value) throws FabricException {
        word.set(WORD, 0, value);
        return stream.write(word, 0, Long.BYTES) == Long.BYTES;
    }

    /** For the writer: takes the reader's agreement. Returns false if the reader wants no more on this stream. */
    boolean hearReader() throws FabricException {
        int count = stream.read(word, 0, Long.BYTES);
        if (count > 0) {
            agreed = true;
            count = stream.read(word, 0, Long.BYTES);
        }
        return count == 0;
    }

    /** For the reader: promises to keep to the limits. */
    public void agree() {
        agreed = true;
        try {
            stream.write(word, 0, 1);
        } catch (FabricException writerHasLeft) {
            // The next read reports how.
        }
    }

    /** For the reader: takes the words that have arrived, up to the switch. Returns false at the end of the stream. */
    boolean hearWriter(long timeoutNanos, boolean interruptible) throws IOException {
        for (long wait = timeoutNanos; !switched; wait = 0) {
            int count = read(word, wordBytes, Long.BYTES - wordBytes, wait, interruptible);
            if (count <= 0) {
                return count == 0;
            }
            wordBytes = (wordBytes + count) % Long.BYTES;
            if (wordBytes == 0) {
                onWord(word.get(WORD, 0));
            }
        }
        return true;
    }

    private void onWord(long value) throws FabricException {
        if (value == SWITCH && agreed) {
            switched = true;
        } else if (value > limit) {
            limit = value;
            if (!agreed) {
                agree();
            }
        } else {
            throw new FabricException(Reason.PROTOCOL, "the peer sent the limit " + value + " after " + limit);
        }
    }

    /** Reads as {@link ByteStream#readWithin} does, and does not wait if the time-out is 0. */
    int read(MemorySegment target, long offset, int length, long timeoutNanos, boolean interruptible)
            throws IOException {
        if (timeoutNanos == 0) {
            return stream.read(target, offset, length);
        }
        Deadline deadline = Deadline.after(timeoutNanos);
        boolean interrupted = false;
        try {
            for (long wait = timeoutNanos; ; wait = deadline.remaining()) {
                try {
                    return stream.readWithin(target, offset, length, wait);
                } catch (FabricException e) {
                    if (e.reason() != Reason.INTERRUPTED) {
                        throw e;
                    } else if (interruptible) {
                        throw new InterruptedIOException();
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

    /** Ends the stream after what it has accepted. */
    public void close() {
        if (closed.compareAndSet(false, true)) {
            endpoint.close();
            queue.close();
            onClose.run();
        }
    }
}
