package weft.fabric;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * A blocking stream. One thread may read while another writes. A blocked call ends with a {@link FabricException} when
 * the {@linkplain #setTimeout time-out} passes, the connection is closed or lost, or the thread is interrupted.
 */
public final class Connection implements AutoCloseable {
    private final FabricLease lease;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final ByteStream stream;
    private final @Nullable TlsStream tls;
    private final InputStream input = new Input();
    private final OutputStream output = new Output();
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile long timeoutNanos = Long.MAX_VALUE;

    interface Opener {
        Endpoint open(CompletionQueue queue) throws FabricException;
    }

    /** Waits for an endpoint to connect, and shakes hands. */
    interface Securer {
        TlsStream secure(Endpoint endpoint) throws FabricException;
    }

    private Connection(FabricLease lease, CompletionQueue queue, Endpoint endpoint, @Nullable TlsStream tls) {
        this.lease = lease;
        this.queue = queue;
        this.endpoint = endpoint;
        this.stream = endpoint.stream();
        this.tls = tls;
    }

    static Connection open(FabricLease parent, Opener opener, @Nullable Securer securer) throws FabricException {
        FabricLease lease = parent.share();
        CompletionQueue queue = null;
        Endpoint endpoint = null;
        try {
            queue = lease.fabric().createQueue(1);
            endpoint = opener.open(queue);
            TlsStream tls = securer == null ? null : securer.secure(endpoint);
            endpoint.awaitConnected();
            return new Connection(lease, queue, endpoint, tls);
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

    /** The TLS session, or empty if the connection is in clear text. */
    public Optional<SSLSession> tlsSession() {
        return Optional.ofNullable(tls).map(TlsStream::session);
    }

    /**
     * Who the peer is: the certificate that it proved to be its own. It is empty in clear text, and on a server without
     * {@linkplain ConnectionOptions#withMutualTls mutual TLS}.
     */
    public Optional<X509Certificate> peerCertificate() {
        return Optional.ofNullable(tls).flatMap(TlsStream::peerCertificate);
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
        if (tls != null) {
            tls.shutdownOutput();
        } else {
            stream.shutdownOutput();
        }
    }

    /** Closes at once, so that the peer sees a failure and not an end. Does nothing once closed. */
    public void abort() {
        if (closed.compareAndSet(false, true)) {
            if (tls != null) {
                tls.abort();
            } else {
                endpoint.abort();
            }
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
                if (tls != null) {
                    tls.closeAndWait();
                } else {
                    endpoint.closeAndWait();
                }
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
            int count = tls != null
                    ? tls.read(view.of(target), offset, length, limit)
                    : stream.readWithin(view.of(target), offset, length, limit);
            if (count == 0 && length > 0) {
                throw timedOut("read from", limit);
            }
            return count;
        }

        @Override
        public int available() {
            return tls != null ? tls.available() : stream.available();
        }

        @Override
        public void close() {
            if (tls != null) {
                tls.shutdownInput();
            } else {
                stream.shutdownInput();
            }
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
            if (tls != null) {
                long limit = timeoutNanos;
                if (!tls.write(view.of(source), offset, length, limit)) {
                    throw timedOut("write to", limit);
                }
                return;
            }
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
            shutdownOutput();
        }
    }
}
