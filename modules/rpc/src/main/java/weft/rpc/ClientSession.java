package weft.rpc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;
import weft.rpc.ClientCall.Phase;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.Call;
import weft.rpc.transport.Channel;
import weft.rpc.transport.Frame;
import weft.rpc.transport.RpcSession;

/**
 * A client's side of one connection. The client makes every remote read and write itself and gives out no key, so
 * once its own operations have completed, nothing can touch a caller's memory.
 */
final class ClientSession extends RpcSession {
    private static final int MOST_ACCESSES = 2;
    private static final Kind[] KINDS = Kind.values();

    private final ClientEngine client;
    private final ArrayDeque<ClientCall> remoteTransfers = new ArrayDeque<>();
    private int accesses;
    private boolean welcomed;
    private boolean saidGoodbye;

    ClientSession(ClientEngine client, Channel channel) {
        super(client.loop, channel);
        this.client = client;
    }

    void start() {
        channel.start(this);
        send(Frame.HELLO, 0, 0, Frame.VERSION, Frame.MAGIC, MemorySegment.NULL);
    }

    boolean isWelcomed() {
        return welcomed;
    }

    /** Whether the server closed in order, which says that no call that it left unanswered has run. */
    boolean saidGoodbye() {
        return saidGoodbye;
    }

    /** Sends a call's first frame, or returns false. A call whose buffer is gone fails here. */
    boolean trySend(ClientCall call, long nanosLeft) {
        if (!welcomed || !isOpen() || backlogFrames() > 0) {
            return false;
        }
        Procedure procedure = call.procedure;
        byte[] nameAndHeader = procedure.nameAndHeader;
        int size = (int) call.request.byteSize();
        int inline = Frame.inlineLength(size);
        int millis = (int) Math.ceilDiv(Math.max(nanosLeft, 1), 1_000_000);
        int headerLength = nameAndHeader.length - procedure.nameLength;
        Frame.encode(loop.prefix, Frame.CALL, procedure.nameLength, headerLength, size, call.id, millis);
        MemorySegment.copy(nameAndHeader, 0, loop.prefix, JAVA_BYTE, Frame.FIXED, nameAndHeader.length);
        try {
            if (!channel.trySend(loop.prefix, Frame.FIXED + nameAndHeader.length, call.request, 0, inline)) {
                return false;
            }
        } catch (IllegalStateException | InternalError e) {
            onBadBuffer(call, e);
            return true;
        }
        call.session = this;
        call.serverHolds = true;
        call.mayHaveRun = inline == size;
        call.phase = inline == size ? Phase.SENT : Phase.ASKING;
        return true;
    }

    @Override
    public void handle(Frame frame) throws ProtocolException {
        if (!welcomed) {
            onWelcome(frame);
        } else if (frame.type == Frame.GOODBYE) {
            saidGoodbye = true;
            close();
        } else {
            ClientCall call = client.find(frame.id, this);
            if (call != null) { // If not, the call has been given up, and the server has been or will be told.
                handle(frame, call);
            }
        }
    }

    private void handle(Frame frame, ClientCall call) throws ProtocolException {
        try {
            switch (frame.type) {
                case Frame.REPLY, Frame.OFFER -> onReply(frame, call);
                case Frame.DATA -> onData(frame, call);
                case Frame.GRANT -> onGrant(frame, call);
                case Frame.ERROR -> onError(frame, call);
                default -> throw new ProtocolException("a frame of type " + frame.type);
            }
        } catch (IllegalStateException | InternalError e) {
            onBadBuffer(call, e);
        }
    }

    private void onWelcome(Frame frame) throws ProtocolException {
        frame.requireGreeting(Frame.WELCOME);
        if (frame.size != Frame.VERSION) {
            end(
                    Reason.PROTOCOL,
                    "it speaks version " + frame.size + " of the rpc protocol, and this side version " + Frame.VERSION
                            + "; use one release at both ends");
            return;
        }
        welcomed = true;
        loop.schedule(this);
        client.onWelcomed();
    }

    private void onGrant(Frame frame, ClientCall call) throws ProtocolException {
        Frame.require(call.phase == Phase.ASKING, "a grant that was not asked for");
        call.phase = Phase.SENDING;
        call.beginTransfer(call.request, (int) call.request.byteSize());
        if (frame.bodyLength == 0) {
            startTransfer(call);
        } else {
            startRemoteTransfer(call, frame.region(call.length));
        }
    }

    private void onReply(Frame frame, ClientCall call) throws ProtocolException {
        Frame.require(call.phase == Phase.SENT, "a reply out of turn");
        int size = frame.size;
        boolean whole = frame.type == Frame.REPLY && size <= Frame.LONGEST_BODY;
        Frame.require(
                frame.type == Frame.REPLY ? frame.bodyLength == Frame.inlineLength(size) : size > 0,
                "a reply of the wrong length");
        call.phase = Phase.RECEIVING;
        call.serverHolds = !whole;
        MemorySegment target = client.memoryForReply(call, size);
        if (target == null) {
            return;
        }
        if (whole) {
            MemorySegment.copy(frame.segment, frame.body, target, 0, size);
            BufferAccess.raiseFault(target);
            client.finish(call);
            return;
        }
        call.beginTransfer(target, size);
        if (frame.type == Frame.OFFER) {
            startRemoteTransfer(call, frame.region(size));
        }
    }

    private void onData(Frame frame, ClientCall call) throws ProtocolException {
        Frame.require(call.phase == Phase.RECEIVING && call.remote == null, "data out of turn");
        if (call.receive(frame)) {
            call.serverHolds = false;
            client.finish(call);
        }
    }

    private void onError(Frame frame, ClientCall call) throws ProtocolException {
        Frame.require(frame.code < KINDS.length, "an unknown kind of error");
        String text = frame.text();
        call.serverHolds = false;
        call.mayHaveRun = frame.extra != 0;
        client.fail(call, KINDS[frame.code], text, null);
    }

    private void startRemoteTransfer(ClientCall call, RemoteRegion region) throws ProtocolException {
        Frame.require(channel.remote() != null, "a region on a connection without remote access");
        call.remote = region;
        remoteTransfers.addLast(call);
        loop.schedule(this);
    }

    /** Moves no more of a call's payload. */
    void stop(ClientCall call) {
        stopTransfer(call);
        remoteTransfers.remove(call);
    }

    @Override
    public boolean hasOutput() {
        return super.hasOutput() || (isOpen() && (!remoteTransfers.isEmpty() || (welcomed && client.hasWaiting())));
    }

    @Override
    public boolean sendMore() {
        boolean moved = welcomed && client.sendWaiting(this);
        if (!client.hasWaiting()) {
            moved |= super.sendMore();
            moved |= postAccess();
        }
        return moved;
    }

    private boolean postAccess() {
        ClientCall call = remoteTransfers.peekFirst();
        if (call == null || accesses == MOST_ACCESSES) {
            return false;
        }
        if (loop.nanoTime() - call.deadline >= 0) {
            client.timeOut(call); // The server may have revoked the key, and using that would end the connection.
            return true;
        }
        RemoteAccess access = Objects.requireNonNull(channel.remote());
        RemoteRegion region = Objects.requireNonNull(call.remote);
        int length = Math.min(call.length - call.moved, BURST);
        try {
            if (!(call.phase == Phase.SENDING
                    ? access.write(call.memory, call.moved, length, region, call.moved, call.id)
                    : access.read(call.memory, call.moved, length, region, call.moved, call.id))) {
                loop.wakeAt(loop.nanoTime()); // The endpoint may be full of copied frames, which have no completion.
                return false;
            }
        } catch (IllegalStateException | IllegalArgumentException e) {
            onBadBuffer(call, e);
            return true;
        }
        loop.onAccessPosted();
        accesses++;
        call.accesses++;
        call.moved += length;
        remoteTransfers.removeFirst();
        if (call.moved < call.length) {
            remoteTransfers.addLast(call);
        }
        return true;
    }

    void onAccessed(ClientCall call, @Nullable FabricException failure) {
        if (failure != null) {
            if (failure.reason() == Reason.BAD_BUFFER) {
                onBadBuffer(call, failure);
            }
            onEnd(failure);
        }
        accesses--;
        if (--call.accesses > 0) {
            return;
        }
        if (call.failure != null) {
            client.finish(call);
        } else if (call.moved < call.length) {
            return;
        } else if (call.phase == Phase.SENDING) {
            send(Frame.WRITTEN, call.id);
            onSent(call);
        } else if (loop.nanoTime() - call.deadline < 0) {
            client.finish(call);
        } else {
            client.timeOut(call); // After the deadline the server may have reused the memory that was being read.
        }
    }

    @Override
    public void onSent(Call sent) {
        ClientCall call = (ClientCall) sent;
        call.phase = Phase.SENT;
        call.mayHaveRun = true;
        call.remote = null;
    }

    @Override
    public void onBadBuffer(Call call, Throwable cause) {
        client.fail(
                (ClientCall) call, Kind.BAD_BUFFER, "its buffer was freed, or the file that it maps truncated", cause);
    }

    @Override
    public void onEnded(@Nullable FabricException failure) {
        client.onEnded(this, failure);
    }
}
