package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * One connection's protocol, as far as both sides share it. Short frames always leave before the next part of a long
 * payload, and long payloads take turns, so a large call holds up no other.
 */
public abstract class RpcSession implements Channel.Receiver {
    /** How much of one payload moves before the loop polls again. */
    public static final int BURST = 256 << 10;

    /** How long a remote read or write may take to finish, once its call has been given up. */
    public static final long GRACE_NANOS = 1_000_000_000;

    public final CallLoop loop;
    public final Channel channel;

    /** Whether the event loop pumps this session. */
    public boolean scheduled;

    private final ArrayDeque<MemorySegment> backlog = new ArrayDeque<>();
    private final ArrayDeque<Call> transfers = new ArrayDeque<>();
    private long backlogBytes;
    private boolean closing;
    private boolean closed;
    private boolean ended;

    public RpcSession(CallLoop loop, Channel channel) {
        this.loop = loop;
        this.channel = channel;
    }

    public abstract void handle(Frame frame) throws ProtocolException;

    /** The last frame of a call's long payload has left. */
    public abstract void onSent(Call call);

    /** A call's memory was freed or truncated while its payload was being sent. */
    public abstract void onBadBuffer(Call call, Throwable cause);

    public abstract void onEnded(@Nullable FabricException failure);

    @Override
    public final void onFrame(MemorySegment segment, long offset, int length) {
        if (closing || ended) {
            return;
        }
        try {
            loop.frame.wrap(segment, offset, length);
            handle(loop.frame);
        } catch (ProtocolException e) {
            end(
                    Reason.PROTOCOL,
                    "it sent " + e.getMessage() + "; check that both ends use Weft's rpc, and both or neither TLS");
        }
    }

    @Override
    public final void onEnd(@Nullable FabricException failure) {
        if (!ended) {
            ended = true;
            backlog.clear();
            backlogBytes = 0;
            transfers.clear();
            channel.abort();
            onEnded(failure);
        }
    }

    /** Aborts the connection. */
    public final void end(Reason reason, String why) {
        onEnd(new FabricException(reason, "closed the connection with " + channel.peer() + ": " + why));
    }

    /** Ignores further frames, and closes the connection once the backlog has left. */
    public final void close() {
        closing = true;
        loop.schedule(this);
    }

    public final boolean isOpen() {
        return !closing && !ended;
    }

    public final boolean hasEnded() {
        return ended;
    }

    public final int backlogFrames() {
        return backlog.size();
    }

    public final long backlogBytes() {
        return backlogBytes;
    }

    public final void send(int type, long id) {
        send(type, 0, 0, 0, id, MemorySegment.NULL);
    }

    /** Sends a frame, or else keeps a copy of it until there is room. */
    public final void send(int type, int code, int extra, int size, long id, MemorySegment body) {
        if (!isOpen()) {
            return;
        }
        int length = (int) body.byteSize();
        Frame.encode(loop.prefix, type, code, extra, size, id, 0);
        if (!backlog.isEmpty() || !channel.trySend(loop.prefix, Frame.FIXED, body, 0, length)) {
            MemorySegment copy = MemorySegment.ofArray(new byte[Frame.FIXED + length]);
            MemorySegment.copy(loop.prefix, 0, copy, 0, Frame.FIXED);
            MemorySegment.copy(body, 0, copy, Frame.FIXED, length);
            BufferAccess.raiseFault(body);
            backlog.addLast(copy);
            backlogBytes += copy.byteSize();
            loop.schedule(this);
        }
    }

    public final void startTransfer(Call call) {
        transfers.addLast(call);
        loop.schedule(this);
    }

    public final void stopTransfer(Call call) {
        transfers.remove(call);
    }

    public boolean hasOutput() {
        return !ended && (!backlog.isEmpty() || !transfers.isEmpty() || (closing && !closed));
    }

    /** Sends what there is room for, and returns whether anything moved. */
    public final boolean pump() {
        if (ended) {
            return false;
        }
        boolean moved = sendBacklog();
        if (!backlog.isEmpty()) {
            return moved;
        }
        if (closing && !closed) {
            closed = true;
            channel.close();
            return true;
        }
        return (isOpen() && sendMore()) || moved;
    }

    private boolean sendBacklog() {
        long before = backlogBytes;
        for (MemorySegment frame; (frame = backlog.peekFirst()) != null; backlog.removeFirst()) {
            if (!channel.trySend(loop.prefix, 0, frame, 0, (int) frame.byteSize())) {
                break;
            }
            backlogBytes -= frame.byteSize();
        }
        return backlogBytes < before;
    }

    /** Sends a burst of the payload whose turn it is. */
    public boolean sendMore() {
        Call call = transfers.pollFirst();
        if (call == null) {
            return false;
        }
        int start = call.moved;
        try {
            while (call.moved < call.length && call.moved - start < BURST) {
                int length = Math.min(call.length - call.moved, Frame.LONGEST_BODY);
                Frame.encode(loop.prefix, Frame.DATA, 0, 0, 0, call.id, call.moved);
                if (!channel.trySend(loop.prefix, Frame.FIXED, call.memory, call.moved, length)) {
                    break;
                }
                call.moved += length;
            }
        } catch (IllegalStateException | WrongThreadException | InternalError e) {
            onBadBuffer(call, e);
            return true;
        }
        boolean moved = call.moved > start;
        if (call.moved == call.length) {
            onSent(call);
        } else {
            transfers.addLast(call);
        }
        return moved;
    }
}
