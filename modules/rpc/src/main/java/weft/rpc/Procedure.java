package weft.rpc;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.rpc.transport.Frame;

/**
 * Calls one of a server's handlers. Immutable, and for any number of threads.
 *
 * <p>A call's buffers belong to the client until the call has completed, in any way; afterwards nothing touches them.
 * They may be heap, native or mapped memory, but not confined to a thread, because another thread may do the copying.
 *
 * <p>Cancelling a future, or completing it, gives the call up, and returns once its buffers are free. A future's
 * dependent actions run on the thread that polls for the client, or on one that gives the call up. They may make calls
 * and wait for them. One that blocks holds up the client's other calls for at most 20 ms, and then another thread polls.
 */
public final class Procedure {
    private static final Thread ANOTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    final byte[] nameAndHeader;
    final int nameLength;
    final long timeoutNanos;

    private final @Nullable RpcClient client;
    private final String title;

    /** @param client null for a simulation, which starts its calls itself */
    Procedure(@Nullable RpcClient client, String name, Address server, Duration timeout) {
        this.client = client;
        this.title = name + " at " + server;
        this.nameAndHeader = Routes.encode(name);
        this.nameLength = nameAndHeader.length;
        this.timeoutNanos = timeout.toNanos();
    }

    private Procedure(Procedure base, byte[] nameAndHeader, long timeoutNanos) {
        this.client = base.client;
        this.title = base.title;
        this.nameAndHeader = nameAndHeader;
        this.nameLength = base.nameLength;
        this.timeoutNanos = timeoutNanos;
    }

    /** Gives each call this long from when it is made, at most 24 days. That includes any wait for a connection. */
    public Procedure withTimeout(Duration limit) {
        return new Procedure(this, nameAndHeader, RpcOptions.checkTimeout(limit).toNanos());
    }

    /** Sends up to 1 KiB, such as a key, ahead of the payload, so that the two need not be joined in one buffer. */
    public Procedure withHeader(byte[] header) {
        if (header.length > Frame.LONGEST_HEADER) {
            throw new IllegalArgumentException(
                    "a header has at most " + Frame.LONGEST_HEADER + " bytes, not " + header.length);
        }
        byte[] joined = Arrays.copyOf(nameAndHeader, nameLength + header.length);
        System.arraycopy(header, 0, joined, nameLength, header.length);
        return new Procedure(this, joined, timeoutNanos);
    }

    /** Calls, and waits for the reply. An interrupt cancels the call, and leaves the thread's status set. */
    public byte[] call(byte[] request) throws RpcException {
        var call = new ClientCall(this, MemorySegment.ofArray(request), null);
        client().run(call);
        return call.replyBytes;
    }

    /** As {@link #call(byte[])}, but puts the reply at the start of the caller's memory, and returns its length. */
    public int call(MemorySegment request, MemorySegment reply) throws RpcException {
        ClientCall call = checkedCall(request, reply);
        client().run(call);
        return call.replySize;
    }

    /** Calls without waiting. The future fails with an {@link RpcException}. */
    public CompletableFuture<byte[]> callAsync(byte[] request) {
        return CallFuture.start(
                client(), new ClientCall(this, MemorySegment.ofArray(request), null), call -> call.replyBytes);
    }

    /** As {@link #callAsync(byte[])}, but puts the reply at the start of the caller's memory, and gives its length. */
    public CompletableFuture<Integer> callAsync(MemorySegment request, MemorySegment reply) {
        return CallFuture.start(client(), checkedCall(request, reply), call -> call.replySize);
    }

    private ClientCall checkedCall(MemorySegment request, MemorySegment reply) {
        if (!isShared(request) || !isShared(reply)) {
            throw new IllegalArgumentException(
                    "a call's buffer cannot be confined to a thread; use Arena.ofShared or Arena.ofAuto");
        }
        if (reply.isReadOnly()) {
            throw new IllegalArgumentException("the buffer for the reply is read-only");
        }
        return new ClientCall(this, request, reply);
    }

    static boolean isShared(MemorySegment segment) {
        return segment.isAccessibleBy(ANOTHER_THREAD);
    }

    private RpcClient client() {
        return Objects.requireNonNull(client);
    }

    /** The name, and the server's address. */
    @Override
    public String toString() {
        return title;
    }
}
