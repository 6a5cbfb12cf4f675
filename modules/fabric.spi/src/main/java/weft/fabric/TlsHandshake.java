package weft.fabric;

import java.nio.ByteBuffer;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * One TLS handshake, under one deadline.
 *
 * <p>In TLS 1.3 a client finishes before the server has checked its certificate, so a client that only writes would
 * never learn of a refusal. Where both sides name the application protocol {@code weft/1}, the server therefore sends
 * one byte when it has admitted the client, and the client waits for that byte.
 */
final class TlsHandshake {
    private static final String VERSION = "TLSv1.3";
    private static final String PROTOCOL = "weft/1";
    private static final int ALERT_RECORD = 21;
    private static final int HANDSHAKE_RECORD = 22;
    private static final long ALERT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Endpoint endpoint;
    private final SSLEngine engine;
    private final TlsInput input;
    private final TlsOutput output;
    private final long limitNanos;
    private final long started = System.nanoTime();
    private boolean heard;

    TlsHandshake(Endpoint endpoint, SSLEngine engine, TlsInput input, TlsOutput output, Duration limit) {
        this.endpoint = endpoint;
        this.engine = engine;
        this.input = input;
        this.output = output;
        this.limitNanos = TimeUnit.NANOSECONDS.convert(limit);
    }

    static SSLEngine clientEngine(String host, int port, ConnectionOptions options) {
        // A certificate cannot name the zone of a link-local address.
        String name = Objects.requireNonNullElse(options.serverName(), host).replaceFirst("%.*", "");
        SSLEngine engine = context(options).createSSLEngine(name, port);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setProtocols(new String[] {VERSION});
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        parameters.setApplicationProtocols(new String[] {PROTOCOL});
        engine.setSSLParameters(parameters);
        return engine;
    }

    static SSLEngine serverEngine(ConnectionOptions options) {
        SSLEngine engine = context(options).createSSLEngine();
        engine.setUseClientMode(false);
        engine.setEnabledProtocols(new String[] {VERSION});
        engine.setNeedClientAuth(options.isMutual());
        engine.setHandshakeApplicationProtocolSelector((_, offered) -> offered.contains(PROTOCOL) ? PROTOCOL : "");
        return engine;
    }

    private static SSLContext context(ConnectionOptions options) {
        SSLContext context = options.tls();
        if (context == null) {
            throw new IllegalArgumentException("the options have no SSLContext; add withTls to them");
        }
        return context;
    }

    static Optional<X509Certificate> peerCertificate(SSLSession session) {
        try {
            return Optional.of((X509Certificate) session.getPeerCertificates()[0]);
        } catch (SSLPeerUnverifiedException _) {
            return Optional.empty();
        }
    }

    void run() throws FabricException {
        endpoint.awaitConnected();
        try {
            engine.beginHandshake();
            exchangeMessages();
            // The JDK checks no dates on a certificate that is itself trusted, or when it resumes a session.
            Optional<X509Certificate> peer = peerCertificate(engine.getSession());
            if (peer.isPresent()) {
                peer.get().checkValidity();
            }
            if (PROTOCOL.equals(engine.getApplicationProtocol())) {
                confirm();
            }
        } catch (SSLException e) {
            sendAlert();
            throw explain(e);
        } catch (CertificateException e) {
            throw explain(e);
        }
    }

    private void exchangeMessages() throws SSLException, FabricException {
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> {
                    output.wrapControl();
                    flush();
                    requireUnclosed();
                }
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> unwrap(ByteBuffer.allocate(0));
                case FINISHED, NOT_HANDSHAKING -> {
                    requireUnclosed();
                    return;
                }
            }
        }
    }

    private void confirm() throws SSLException, FabricException {
        ByteBuffer admitted = ByteBuffer.allocate(1);
        while (admitted.hasRemaining()) {
            requireUnclosed();
            if (engine.getUseClientMode()) {
                unwrap(admitted);
            } else {
                output.wrap(admitted);
                flush();
            }
        }
    }

    private void requireUnclosed() throws SSLException {
        if (engine.isInboundDone() || engine.isOutboundDone()) {
            throw new SSLException("the peer closed during the handshake");
        }
    }

    private void unwrap(ByteBuffer target) throws SSLException, FabricException {
        if (input.unwrap(target).bytesConsumed() > 0) {
            return;
        }
        requireUnclosed();
        int count;
        long left = timeLeft();
        try {
            count = input.receive(left);
        } catch (FabricException e) {
            throw e.reason() == Reason.CONNECTION_LOST ? hungUp(e) : e;
        }
        if (count == ByteStream.END) {
            throw hungUp(null);
        }
        if (count > 0 && !heard) {
            heard = true;
            if (input.nextType() != HANDSHAKE_RECORD && input.nextType() != ALERT_RECORD) {
                throw failure(Reason.PROTOCOL, "the peer speaks clear text; use TLS at both ends", null);
            }
        }
    }

    private void flush() throws FabricException {
        while (!output.send()) {
            endpoint.stream().await(ByteStream.WRITABLE, timeLeft());
        }
    }

    private long timeLeft() throws FabricException {
        long left = limitNanos - (System.nanoTime() - started);
        if (left <= 0) {
            throw failure(
                    Reason.TIMED_OUT,
                    "the handshake did not finish in " + limitNanos / 1_000_000 + " ms" + doubt(),
                    null);
        }
        return left;
    }

    /** Tells the peer why, and gives it a moment to hang up, because an abort could overtake the alert. */
    private void sendAlert() {
        try {
            if (!engine.isOutboundDone()) {
                output.wrapControl();
                flush();
                endpoint.stream().await(ByteStream.HANG_UP, Math.min(ALERT_NANOS, timeLeft()));
            }
        } catch (SSLException | FabricException _) {
            // The handshake's own failure is the one to report.
        }
    }

    private FabricException hungUp(@Nullable FabricException cause) {
        return failure(
                Reason.CONNECTION_LOST,
                "the peer hung up during the handshake" + (heard ? "; its log may say why" : doubt()),
                cause);
    }

    private String doubt() {
        return heard ? "" : "; it sent nothing, so check that it uses TLS";
    }

    /** The JDK reports alerts only in its texts, so those are matched. The root cause is always quoted. */
    private FabricException explain(Exception e) {
        String cause = cause(e);
        String why;
        if (has(e, CertificateExpiredException.class) || has(e, CertificateNotYetValidException.class)) {
            why = "the peer's certificate has expired or is not valid yet; renew it, or set the clock";
        } else if (has(e, CertPathBuilderException.class)) {
            why = "the peer's certificate is not from an authority that is trusted here; trust its CA";
        } else if (has(e, CertificateException.class)) {
            why = cause.contains("matching") || cause.contains("subject alternative")
                    ? "the peer's certificate is not for " + engine.getPeerHost() + "; connect by a name that it has"
                    : "the peer's certificate was refused";
        } else if (cause.contains("Empty client certificate")) {
            why = "the client showed no certificate from an authority that is trusted here";
        } else if (cause.contains("Received fatal alert: certificate_required")) {
            why = "the server demands a client certificate from an authority that it trusts";
        } else if (cause.matches(".*Received fatal alert: .*(certificate|unknown_ca).*")) {
            why = "the peer refused this side's certificate; check its authority, names and dates";
        } else {
            return failure(
                    Reason.PROTOCOL,
                    "the handshake failed; both ends need TLS 1.3, and the server a certificate (" + cause + ")",
                    e);
        }
        return failure(Reason.ACCESS_DENIED, why + " (" + cause + ")", e);
    }

    private FabricException failure(Reason reason, String why, @Nullable Exception cause) {
        return new FabricException(reason, "no TLS with " + endpoint.remoteAddress() + ": " + why, cause);
    }

    private static boolean has(Throwable failure, Class<? extends Exception> kind) {
        return causes(failure).stream().anyMatch(kind::isInstance);
    }

    /** The root cause's text, which may quote the peer, as one line. */
    static String cause(Throwable failure) {
        return String.valueOf(causes(failure).getLast().getMessage()).replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }

    private static List<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).toList();
    }
}
