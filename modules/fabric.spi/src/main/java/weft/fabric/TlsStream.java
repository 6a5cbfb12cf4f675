package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's TLS 1.3 on a {@code STREAM} endpoint, with blocking calls. {@link Weft} does this for you; use this class on
 * the endpoints of a {@link Fabric} that you opened.
 *
 * <p>One thread may read while another writes, and any thread may close. Buffers are native memory or byte arrays. The
 * endpoint belongs to this object, which may leave one completion on its queue. A failure of TLS aborts the endpoint.
 */
public final class TlsStream {
    private static final int MOST_UNANSWERED_KEY_UPDATES = 32;

    private final Endpoint endpoint;
    private final SSLEngine engine;
    private final TlsInput input;
    private final TlsOutput output;
    private final ReentrantLock reading = new ReentrantLock();
    /** Nobody waits while holding this lock, so a close never waits for a writer. */
    private final ReentrantLock writing = new ReentrantLock();

    private final AtomicReference<@Nullable FabricException> failure = new AtomicReference<>();
    private int unansweredKeyUpdates;
    private volatile boolean inputShut;
    private volatile boolean closed;

    private TlsStream(Endpoint endpoint, SSLEngine engine) {
        this.endpoint = endpoint;
        this.engine = engine;
        this.input = new TlsInput(engine, endpoint.stream());
        this.output = new TlsOutput(engine, endpoint.stream());
    }

    /**
     * Waits for an endpoint to connect, and shakes hands as the client, all within the options' time-out.
     *
     * @param host the name or IP address that the server's certificate must have, unless the options give another
     * @throws IllegalArgumentException if the options have no TLS
     */
    public static TlsStream connect(Endpoint endpoint, String host, ConnectionOptions options) throws FabricException {
        return open(
                endpoint,
                TlsHandshake.clientEngine(host, endpoint.remoteAddress().port(), options),
                options);
    }

    /**
     * Waits for an accepted endpoint to connect, and shakes hands as the server, all within the options' time-out.
     *
     * @throws IllegalArgumentException if the options have no TLS
     */
    public static TlsStream accept(Endpoint endpoint, ConnectionOptions options) throws FabricException {
        return open(endpoint, TlsHandshake.serverEngine(options), options);
    }

    private static TlsStream open(Endpoint endpoint, SSLEngine engine, ConnectionOptions options)
            throws FabricException {
        var tls = new TlsStream(endpoint, engine);
        try {
            new TlsHandshake(endpoint, engine, tls.input, tls.output, options.timeout()).run();
            return tls;
        } catch (FabricException | RuntimeException e) {
            endpoint.abort();
            throw e;
        }
    }

    /** The session, which has the cipher suite and both certificate chains. */
    public SSLSession session() {
        return engine.getSession();
    }

    /** The certificate that the peer proved to be its own. It is empty on a server that asked for none. */
    public Optional<X509Certificate> peerCertificate() {
        return TlsHandshake.peerCertificate(session());
    }

    /**
     * As {@link ByteStream#readWithin}: returns a count, 0 if nothing arrived for that long, or {@link ByteStream#END}.
     *
     * @throws FabricException with {@link Reason#CONNECTION_LOST} if the stream ends without the peer's close-notify
     */
    public int read(MemorySegment target, long offset, int length, long timeoutNanos) throws FabricException {
        ByteBuffer view = target.asSlice(offset, length).asByteBuffer();
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("cannot read into a read-only buffer");
        }
        reading.lock();
        try {
            return read(view, timeoutNanos);
        } finally {
            reading.unlock();
        }
    }

    private int read(ByteBuffer target, long timeoutNanos) throws FabricException {
        while (true) {
            requireOpen();
            if (!target.hasRemaining()) {
                return 0;
            }
            decrypt(target);
            if (target.position() > 0) {
                return target.position();
            }
            requireIntact();
            if (engine.isInboundDone()) {
                return ByteStream.END;
            }
            int count = input.receive(timeoutNanos);
            if (count == 0 || (count == ByteStream.END && inputShut)) {
                return count;
            }
            if (count == ByteStream.END) {
                fail(Reason.CONNECTION_LOST, "it ended without a close-notify, so data may be missing", null);
            }
        }
    }

    /** Decrypts what has arrived. A failure is kept for later, because the records before it are good. */
    private void decrypt(ByteBuffer target) {
        try {
            input.drainTo(target);
            while (failure.get() == null && input.available() == 0 && !engine.isInboundDone()) {
                SSLEngineResult result = input.unwrap(target);
                refuseSecondHandshake(result.getHandshakeStatus());
                if (result.bytesConsumed() == 0) {
                    return;
                }
                if (result.bytesProduced() == 0 && result.getStatus() == SSLEngineResult.Status.OK) {
                    answerKeyUpdate();
                }
            }
        } catch (SSLException e) {
            fail(
                    Reason.PROTOCOL,
                    "it was damaged on the way, or the peer broke TLS (" + TlsHandshake.cause(e) + ")",
                    e);
        }
    }

    /** TLS 1.3 has no renegotiation, but the engine would stop until the task that refuses it had been run. */
    private static void refuseSecondHandshake(SSLEngineResult.HandshakeStatus status) throws SSLException {
        if (status == SSLEngineResult.HandshakeStatus.NEED_TASK) {
            throw new SSLException("the peer began a second handshake");
        }
    }

    /** Answers without waiting. The engine queues what does not fit for the next write, so the queue needs a limit. */
    private void answerKeyUpdate() throws SSLException {
        writing.lock();
        try {
            if (output.wrapControl()) {
                unansweredKeyUpdates = 0;
            } else if (++unansweredKeyUpdates > MOST_UNANSWERED_KEY_UPDATES) {
                throw new SSLException("it asks for new keys, and does not read the answers");
            }
            output.send();
        } catch (FabricException _) {
            // The output has ended, which the next write reports. Reading goes on.
        } finally {
            writing.unlock();
        }
    }

    /** How many bytes could be read now. */
    public int available() {
        if (!reading.tryLock()) {
            return 0;
        }
        try {
            ByteBuffer none = ByteBuffer.allocate(0);
            do {
                decrypt(none);
            } while (input.available() == 0
                    && failure.get() == null
                    && !engine.isInboundDone()
                    && input.receive(0) > 0);
        } catch (FabricException _) {
            // The next read reports the endpoint's failure.
        } finally {
            reading.unlock();
        }
        return input.available();
    }

    /** Whether a read would return at once, with data, the end of the stream or a failure. */
    public boolean isReadable() {
        return available() > 0 || engine.isInboundDone() || (endpoint.stream().readiness() & ByteStream.READABLE) != 0;
    }

    /**
     * Writes everything, and returns true; or returns false, having written a part, if nothing moved for that long.
     *
     * @throws FabricException if output is shut, the peer has closed or the connection has failed
     */
    public boolean write(MemorySegment source, long offset, int length, long timeoutNanos) throws FabricException {
        ByteBuffer view = source.asSlice(offset, length).asByteBuffer();
        while (!writeSome(view)) {
            if ((endpoint.stream().await(ByteStream.WRITABLE, timeoutNanos) & ByteStream.WRITABLE) == 0) {
                return false;
            }
        }
        return true;
    }

    private boolean writeSome(ByteBuffer source) throws FabricException {
        writing.lock();
        try {
            requireOpen();
            requireIntact();
            while (output.send()) {
                if (engine.isOutboundDone()) {
                    throw new FabricException(
                            Reason.CLOSED, "cannot send to " + endpoint.remoteAddress() + ": the output has been shut");
                }
                if (!source.hasRemaining()) {
                    return true;
                }
                output.wrap(source);
                refuseSecondHandshake(engine.getHandshakeStatus());
            }
        } catch (SSLException e) {
            fail(Reason.PROTOCOL, "a record could not be encrypted (" + TlsHandshake.cause(e) + ")", e);
        } finally {
            writing.unlock();
        }
        requireIntact();
        return false;
    }

    /** Ends the output with a close-notify, without waiting. Reading goes on. */
    public void shutdownOutput() {
        writing.lock();
        try {
            if (failure.get() == null && !engine.isOutboundDone()) {
                engine.closeOutbound();
                output.finish(endpoint);
            }
            endpoint.stream().shutdownOutput();
        } catch (SSLException e) {
            fail(Reason.PROTOCOL, "the close-notify could not be encrypted (" + TlsHandshake.cause(e) + ")", e);
        } finally {
            writing.unlock();
        }
    }

    /** As {@link ByteStream#shutdownInput}. */
    public void shutdownInput() {
        inputShut = true;
        endpoint.stream().shutdownInput();
    }

    /** As {@link Endpoint#closeAndWait}, after a close-notify. */
    public void closeAndWait() throws FabricException {
        closed = true;
        shutdownOutput();
        requireIntact();
        endpoint.closeAndWait();
    }

    /** As {@link Endpoint#abort}. */
    public void abort() {
        closed = true;
        endpoint.abort();
    }

    private void requireOpen() throws FabricException {
        if (closed) {
            throw new FabricException(
                    Reason.CLOSED, "the connection with " + endpoint.remoteAddress() + " was closed on this side");
        }
    }

    private void requireIntact() throws FabricException {
        FabricException first = failure.get();
        if (first != null) {
            throw new FabricException(first.reason(), String.valueOf(first.getMessage()), first.getCause());
        }
    }

    private void fail(Reason reason, String why, @Nullable SSLException cause) {
        failure.compareAndSet(
                null,
                new FabricException(
                        reason, "the TLS stream with " + endpoint.remoteAddress() + " failed: " + why, cause));
        endpoint.abort();
    }
}
