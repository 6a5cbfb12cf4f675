package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.fabric.Address;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.MappedWrites;
import weft.fabric.RemoteAccess;

/** The data path of a {@code MESSAGE} endpoint: it queues operations for the link. */
final class MessageEndpoint extends PostingEndpoint {
    private final int messageLimit;
    private final boolean sharesReceives;
    private @Nullable MessageLink link;
    private @Nullable RemoteAccess remoteAccess;
    private boolean closeDue;

    MessageEndpoint(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        super(fabric, queue, options, remote);
        this.messageLimit = fabric.limits().message();
        this.sharesReceives = options.sharedReceives() != null;
    }

    @Override
    Link adopt(Session session, Function<Session, Link> factory) {
        Link made = factory.apply(session);
        MessageLink messages = fabric.protocol().nativeKind() == EndpointKind.MESSAGE
                ? (MessageLink) made
                : new FramedMessages(session, (StreamLink) made);
        link = messages;
        return messages;
    }

    @Override
    void transfer() {
        if (closeDue && isUp()) {
            closeDue = false;
            link().close();
        }
        link().pump();
    }

    @Override
    void beginClose() {
        closeDue = true;
    }

    @Override
    void startSend(MemorySegment source, long offset, int length, long context) {
        if (takesSendsNow() && sendNow(source, offset, length)) {
            sends.completeAtOnce(CompletionKind.SENT, context, length);
        } else {
            sends.add(Operation.Type.SEND, source, offset, length, context);
            queue.schedule(this);
        }
    }

    @Override
    int sendNow(Buffers buffers, int from, int to) {
        return takesSendsNow() && link instanceof FramedMessages framed ? framed.sendNow(buffers, from, to) : from;
    }

    @Override
    int receiveNow(Buffers buffers, int from, int to, long firstContext) {
        return isUp() && receives.isClear() && link instanceof FramedMessages framed
                ? framed.receiveNow(buffers, from, to, firstContext)
                : from;
    }

    private boolean sendNow(MemorySegment source, long offset, int length) {
        try {
            return link().sendNow(source, offset, length);
        } catch (BadBufferException _) {
            return false; // Once queued, the operation fails again, and is reported.
        }
    }

    @Override
    void checkTarget(MemorySegment target, long offset, int length) {
        BufferChecks.target(fabric, target, offset, length);
        if (sharesReceives) {
            throw new IllegalStateException("this endpoint draws from shared receives; post there");
        }
    }

    @Override
    void checkSource(MemorySegment source, long offset, int length) {
        BufferChecks.source(fabric, source, offset, length);
        BufferChecks.atMost(length, messageLimit, "a message");
    }

    @Override
    MessageLink link() {
        return Objects.requireNonNull(link);
    }

    @Override
    public RemoteAccess remote() {
        if (remoteAccess == null) {
            remoteAccess = new RemoteOperations(this); // It has no state, so a race is harmless.
        }
        return remoteAccess;
    }

    @Override
    public ByteStream stream() {
        throw new UnsupportedOperationException("a MESSAGE endpoint is not a stream");
    }

    @Override
    public MappedWrites mappedWrites() {
        throw new UnsupportedOperationException("only STREAM endpoints have mapped writes");
    }
}
