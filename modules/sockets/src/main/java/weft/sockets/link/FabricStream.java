package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** The stream under one link, from its connect to its close. The calls mean what {@link ByteStream}'s do. Thread-safe. */
public sealed class FabricStream permits StreamLease {
    private final Endpoint endpoint;
    private final CompletionQueue queue;
    private final ByteStream stream;

    /** Takes over an endpoint and its queue. */
    public FabricStream(Endpoint endpoint, CompletionQueue queue) {
        this.endpoint = endpoint;
        this.queue = queue;
        this.stream = endpoint.stream();
    }

    FabricStream(FabricStream same) {
        this(same.endpoint, same.queue);
    }

    /** For its addresses and its state. */
    public final Endpoint endpoint() {
        return endpoint;
    }

    int read(MemorySegment target, long offset, int length) throws FabricException {
        return stream.read(target, offset, length);
    }

    int readWithin(MemorySegment target, long offset, int length, long timeoutNanos) throws FabricException {
        return stream.readWithin(target, offset, length, timeoutNanos);
    }

    int available() {
        return stream.available();
    }

    int write(MemorySegment source, long offset, int length) throws FabricException {
        return stream.write(source, offset, length);
    }

    long write(Buffers sources) throws FabricException {
        return stream.write(sources);
    }

    int readiness() {
        return stream.readiness();
    }

    int await(int wanted, long timeoutNanos) throws FabricException {
        return stream.await(wanted, timeoutNanos);
    }

    boolean notifyWhen(int wanted, Runnable action) {
        return stream.notifyWhen(wanted, action);
    }

    void shutdownInput() {
        stream.shutdownInput();
    }

    void shutdownOutput() {
        stream.shutdownOutput();
    }

    /** The peer sees the end, after what has been written. */
    void close() {
        endpoint.close();
        queue.close();
    }

    /** Waits for a close that is under way. */
    final void awaitClosed() {
        try {
            if (endpoint.state() == EndpointState.CLOSING) {
                endpoint.closeAndWait();
            }
        } catch (FabricException resetOrInterrupted) {
            // The peer sees a reset, and a close has nobody to tell.
        }
    }

    /** The peer sees a failure. */
    public void abort() {
        endpoint.abort();
        queue.close();
    }

    /** Whether the connection failed before it was ever up. */
    final boolean neverConnected() {
        if (endpoint.state() != EndpointState.FAILED) {
            return false;
        }
        try {
            endpoint.awaitConnected();
            return false;
        } catch (FabricException e) {
            return e.reason() != Reason.INTERRUPTED;
        }
    }
}
