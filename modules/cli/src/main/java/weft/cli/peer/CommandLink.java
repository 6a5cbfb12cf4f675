package weft.cli.peer;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.ConnectionOptions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.TlsStream;
import weft.tool.text.UsageException;

/**
 * A command's one stream to its peer, with blocking calls on native memory.
 *
 * <p>Closing it without {@link #finish} aborts it, so that the peer never takes a failure for an end.
 */
public final class CommandLink implements AutoCloseable {
    public static final long FOR_EVER = Long.MAX_VALUE;

    private static final EndpointOptions OPTIONS = EndpointOptions.of(EndpointKind.STREAM);

    private final Endpoint endpoint;
    private final ByteStream stream;
    private final @Nullable TlsStream tls;
    private final ConnectionOptions options;
    private final boolean client;

    /** Wraps a connected stream endpoint, in clear text. */
    public CommandLink(Endpoint endpoint) {
        this(endpoint, null, ConnectionOptions.defaults(), false);
    }

    private CommandLink(Endpoint endpoint, @Nullable TlsStream tls, ConnectionOptions options, boolean client) {
        this.endpoint = endpoint;
        this.stream = endpoint.stream();
        this.tls = tls;
        this.options = options;
        this.client = client;
    }

    public static CommandLink connect(Fabric fabric, Address remote, ConnectionOptions options) throws FabricException {
        if (remote.port() == 0) {
            throw new UsageException("cannot connect to port 0; use the port that the listener printed");
        }
        return establish(
                fabric.connections().connect(remote, fabric.createQueue(1), OPTIONS),
                options.serverName() == null ? options.withServerName(remote.host()) : options,
                true);
    }

    /** Prints the listening address, and waits for one peer. Connections that fail during set-up are skipped. */
    public static CommandLink accept(Fabric fabric, Address local, ConnectionOptions options) throws IOException {
        try (Listener listener = fabric.connections().listen(local, OPTIONS)) {
            return new FirstPeer(fabric, listener, options).await();
        }
    }

    static CommandLink establish(Endpoint endpoint, ConnectionOptions options, boolean client) throws FabricException {
        if (options.tls() == null) {
            endpoint.awaitConnected();
            return new CommandLink(endpoint, null, options, client);
        }
        TlsStream tls = client
                ? TlsStream.connect(endpoint, Objects.requireNonNull(options.serverName()), options)
                : TlsStream.accept(endpoint, options);
        return new CommandLink(endpoint, tls, options, client);
    }

    /** Waits for a further stream with the same peer, and protects it as this one is protected. */
    public CommandLink another(Endpoint other) throws FabricException {
        return establish(other, options, client);
    }

    /** The options that this stream was made with, for further connections to the same peer. */
    public ConnectionOptions options() {
        return tls != null ? options : ConnectionOptions.defaults();
    }

    public boolean isEncrypted() {
        return tls != null;
    }

    /** The peer's address, with the device in use. */
    public Address peer() {
        return endpoint.remoteAddress();
    }

    public Address local() {
        return Objects.requireNonNull(endpoint.localAddress());
    }

    public String device() {
        return Objects.requireNonNull(peer().device());
    }

    /** Reads at least one byte, or returns {@link ByteStream#END}. */
    public int read(MemorySegment target, long offset, int length, long patienceNanos) throws IOException {
        int count = tls != null
                ? tls.read(target, offset, length, patienceNanos)
                : stream.readWithin(target, offset, length, patienceNanos);
        if (count == 0) {
            throw stalled(patienceNanos);
        }
        return count;
    }

    public void readFully(MemorySegment target, int length, long patienceNanos) throws IOException {
        for (int done = 0; done < length; ) {
            int count = read(target, done, length - done, patienceNanos);
            if (count == ByteStream.END) {
                throw new IOException("the peer at " + peer() + " ended the stream too early");
            }
            done += count;
        }
    }

    public void write(MemorySegment source, long offset, int length, long patienceNanos) throws IOException {
        if (tls != null) {
            if (!tls.write(source, offset, length, patienceNanos)) {
                throw stalled(patienceNanos);
            }
            return;
        }
        int done = stream.write(source, offset, length);
        while (done < length) {
            if ((stream.await(ByteStream.WRITABLE, patienceNanos) & ByteStream.WRITABLE) == 0) {
                throw stalled(patienceNanos);
            }
            done += stream.write(source, offset + done, length - done);
        }
    }

    /** Whether a read would return at once, with data, the end of the stream or a failure. */
    public boolean isReadable() {
        return tls != null ? tls.isReadable() : (stream.readiness() & ByteStream.READABLE) != 0;
    }

    /** Runs an action, which must not block, if the connection fails or has failed. */
    public void onFailure(Runnable action) {
        if (!stream.notifyWhen(ByteStream.ERROR, action)) {
            action.run();
        }
    }

    public void shutdownOutput() {
        if (tls != null) {
            tls.shutdownOutput();
        } else {
            stream.shutdownOutput();
        }
    }

    /** Closes in order, and throws if the connection failed or what was written may not have arrived. */
    public void finish() throws FabricException {
        if (tls != null) {
            tls.closeAndWait();
        } else {
            endpoint.closeAndWait();
        }
    }

    @Override
    public void close() {
        endpoint.abort();
    }

    private IOException stalled(long nanos) {
        return new IOException("the peer at " + peer() + " has not responded for "
                + Duration.ofNanos(nanos).toSeconds() + " s");
    }
}
