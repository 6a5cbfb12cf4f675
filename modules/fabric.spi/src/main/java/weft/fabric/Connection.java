package weft.fabric;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A blocking stream. One thread may read while another writes. A blocked call ends with a {@link FabricException} when
 * the {@linkplain #setTimeout time-out} passes, the connection is closed or lost, or the thread is interrupted.
 */
public final class Connection implements AutoCloseable {
    private final FabricLease lease;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final ByteStream stream;
    private final InputStream input = new Input();
    private final OutputStream output = new Output();
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile long timeoutNanos = Long.MAX_VALUE;

    interface Opener {
        Endpoint open(CompletionQueue queue) throws FabricException;
    }

    private Connection(FabricLease lease, CompletionQueue queue, Endpoint endpoint) {
        this.lease = lease;
        this.queue = queue;
        this.endpoint = endpoint;
        this.stream = endpoint.stream();
    }

    static Connection open(FabricLease parent, Opener opener) throws FabricException {
        FabricLease lease = parent.share();
        CompletionQueue queue = null;
        Endpoint endpoint = null;
        try {
            queue = lease.fabric().createQueue(1);
            endpoint = opener.open(queue);
            endpoint.awaitConnected();
            return new Connection(lease, queue, endpoint);
        } catch (FabricException | RuntimeException e) {
            if (endpoint != null) {
                // After an interrupt the connection may still come up, and a close would look like a clean end.
                endpoint.abort();
            }
            if (queue != null) {
                queue.close();
            }
            lease.close();
            throw e;
        }
    }

    /**
     * The bytes from the peer. The stream ends only if the peer finished in order. Closing the stream shuts the input.
     */
    public InputStream input() {
        return input;
    }

    /** The bytes to the peer, unbuffered. Closing the stream shuts the output. */
    public OutputStream output() {
        return output;
    }

    /** The peer. */
    public Address remoteAddress() {
        return endpoint.remoteAddress();
    }

    /** The device that carries the connection. */
    public String device() {
        return Objects.requireNonNull(remoteAddress().device());
    }

    /** Limits how long a read or write may go without moving a byte. Zero, the default, means no limit. */
    public void setTimeout(Duration limit) {
        if (limit.isNegative()) {
            throw new IllegalArgumentException("the time-out cannot be negative: " + limit);
        }
        timeoutNanos = limit.isZero() ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(limit);
    }

    /** Ends the output, so that the peer reads the end of the stream. The input stays open. */
    public void shutdownOutput() {
        stream.shutdownOutput();
    }

    /** Closes at once, so that the peer sees a failure and not an end. Does nothing once closed. */
    public void abort() {
        if (closed.compareAndSet(false, true)) {
            endpoint.abort();
            release();
        }
    }

    /**
     * Closes in order, and waits for what was written to reach the peer.
     *
     * @throws FabricException if some of the data may not have reached the peer
     */
    @Override
    public void close() throws FabricException {
        if (closed.compareAndSet(false, true)) {
            try {
                endpoint.closeAndWait();
            } finally {
                release();
            }
        }
    }

    private void release() {
        queue.close();
        lease.close();
    }

    private FabricException timedOut(String action, long limit) {
        return new FabricException(
                Reason.TIMED_OUT,
                "cannot " + action + " " + remoteAddress() + ": nothing moved for " + limit / 1_000_000 + " ms");
    }

    /** Caches the segment over the caller's array, so that repeated calls with the same array allocate nothing. */
    private static final class ArrayView {
        final byte[] single = new byte[1];
        private byte[] array = single;
        private MemorySegment segment = MemorySegment.ofArray(single);

        @SuppressWarnings("ReferenceEquality")
        MemorySegment of(byte[] bytes) {
            if (bytes != array) {
                segment = MemorySegment.ofArray(bytes);
                array = bytes;
            }
            return segment;
        }
    }

    private final class Input extends InputStream {
        private final ArrayView view = new ArrayView();

        @Override
        public int read() throws IOException {
            return read(view.single, 0, 1) < 0 ? -1 : view.single[0] & 0xff;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            long limit = timeoutNanos;
            int count = stream.readWithin(view.of(target), offset, length, limit);
            if (count == 0 && length > 0) {
                throw timedOut("read from", limit);
            }
            return count;
        }

        @Override
        public int available() {
            return stream.available();
        }

        @Override
        public void close() {
            stream.shutdownInput();
        }
    }

    private final class Output extends OutputStream {
        private final ArrayView view = new ArrayView();

        @Override
        public void write(int value) throws IOException {
            view.single[0] = (byte) value;
            write(view.single, 0, 1);
        }

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
            int done = stream.write(view.of(source), offset, length);
            while (done < length) {
                long limit = timeoutNanos;
                if ((stream.await(ByteStream.WRITABLE, limit) & ByteStream.WRITABLE) == 0) {
                    throw timedOut("write to", limit);
                }
                done += stream.write(view.of(source), (long) offset + done, length - done);
            }
        }

        @Override
        public void close() {
            stream.shutdownOutput();
        }
    }
}
