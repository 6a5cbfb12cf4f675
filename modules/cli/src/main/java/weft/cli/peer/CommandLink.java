package weft.cli.peer;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.tool.text.Text;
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

    /** Wraps a connected stream endpoint. */
    public CommandLink(Endpoint endpoint) {
        this.endpoint = endpoint;
        this.stream = endpoint.stream();
    }

    public static CommandLink connect(Fabric fabric, Address remote) throws FabricException {
        if (remote.port() == 0) {
            throw new UsageException("cannot connect to port 0; use the port that the listener printed");
        }
        Endpoint endpoint = fabric.connections().connect(remote, fabric.createQueue(1), OPTIONS);
        endpoint.awaitConnected();
        return new CommandLink(endpoint);
    }

    /** Prints the listening address, and waits for one peer. Connections that fail during set-up are skipped. */
    public static CommandLink accept(Fabric fabric, Address local) throws FabricException {
        CompletionQueue queue = fabric.createQueue(1);
        try (Listener listener = fabric.connections().listen(local, OPTIONS)) {
            System.err.println(Text.LISTENING_ON + listener.address());
            while (true) {
                ConnectionRequest request = listener.await(ChronoUnit.FOREVER.getDuration());
                if (request == null) {
                    continue;
                }
                Endpoint endpoint = request.accept(queue);
                try {
                    endpoint.awaitConnected();
                    return new CommandLink(endpoint);
                } catch (FabricException e) {
                    endpoint.close();
                    System.err.println("still listening: " + Text.printable(Text.reason(e)));
                }
            }
        }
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
        int count = stream.readWithin(target, offset, length, patienceNanos);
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
        return (stream.readiness() & ByteStream.READABLE) != 0;
    }

    /** Runs an action, which must not block, if the connection fails or has failed. */
    public void onFailure(Runnable action) {
        if (!stream.notifyWhen(ByteStream.ERROR, action)) {
            action.run();
        }
    }

    public void shutdownOutput() {
        stream.shutdownOutput();
    }

    /** Closes in order, and throws if the connection failed or what was written may not have arrived. */
    public void finish() throws FabricException {
        endpoint.closeAndWait();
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
