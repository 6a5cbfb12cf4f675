package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.MappedWrites;
import weft.fabric.RemoteAccess;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.framing.FramedMessages;
import weft.provider.support.link.Link;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.Operation;

/** The data path of a {@code MESSAGE} endpoint: it queues operations for the link. */
final class MessageEndpoint extends AbstractEndpoint {
    private final int messageLimit;
    private final boolean sharesReceives;
    private final boolean nativeLink;
    private final Regions regions;
    private @Nullable MessageLink link;
    private @Nullable RemoteAccess remoteAccess;

    MessageEndpoint(EndpointLifecycle lifecycle, ProtocolContext context, boolean nativeLink) {
        super(lifecycle, context);
        this.messageLimit = provider.limits().message();
        this.sharesReceives = lifecycle.options().sharedReceives() != null;
        this.nativeLink = nativeLink;
        this.regions = context.regions();
    }

    @Override
    public Link adopt(Session session, Function<Session, Link> factory) {
        Link made = factory.apply(session);
        MessageLink messages = nativeLink ? (MessageLink) made : new FramedMessages(session, (StreamLink) made);
        link = messages;
        return messages;
    }

    @Override
    public void transfer() {
        lifecycle.passOnClose();
        link().pump();
    }

    @Override
    void startSend(MemorySegment source, long offset, int length, long context) {
        if (takesSendsNow() && sendNow(source, offset, length)) {
            sends.completeAtOnce(CompletionKind.SENT, context, length);
        } else {
            sends.add(Operation.Type.SEND, source, offset, length, context);
            queue.schedule(lifecycle);
        }
    }

    @Override
    int sendNow(Buffers buffers, int from, int to) {
        return takesSendsNow() && link instanceof FramedMessages framed ? framed.sendNow(buffers, from, to) : from;
    }

    @Override
    int receiveNow(Buffers buffers, int from, int to, long firstContext) {
        return lifecycle.phase().isUp() && receives.isClear() && link instanceof FramedMessages framed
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
        BufferChecks.target(host, target, offset, length);
        if (sharesReceives) {
            throw new IllegalStateException("this endpoint draws from shared receives; post there");
        }
    }

    @Override
    void checkSource(MemorySegment source, long offset, int length) {
        BufferChecks.source(host, source, offset, length);
        BufferChecks.atMost(length, messageLimit, "a message");
    }

    @Override
    MessageLink link() {
        return Objects.requireNonNull(link);
    }

    @Override
    public RemoteAccess remote() {
        if (remoteAccess == null) {
            remoteAccess = new EndpointRemoteAccess(this, regions); // It has no state, so a race is harmless.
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
