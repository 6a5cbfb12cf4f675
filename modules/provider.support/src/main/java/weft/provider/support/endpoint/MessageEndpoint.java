package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.FrameRing;
import weft.fabric.ByteStream;
import weft.fabric.Claim;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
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
import weft.provider.support.ring.RingMessages;

/** The data path of a {@code MESSAGE} endpoint: it queues operations for the link, or moves them through the link's frame ring while none is pending. */
final class MessageEndpoint extends AbstractEndpoint {
    private final int messageLimit;
    private final boolean sharesReceives;
    private final boolean nativeLink;
    private final Regions regions;
    private final CopiedSends copied;
    private final @Nullable InPlaceReceives inPlace;
    private @Nullable MessageLink link;
    private @Nullable RingMessages ring;
    private @Nullable RemoteAccess remoteAccess;

    MessageEndpoint(EndpointLifecycle lifecycle, ProtocolContext context, boolean nativeLink) {
        super(lifecycle, context);
        this.messageLimit = provider.limits().message();
        this.sharesReceives = lifecycle.options().sharedReceives() != null;
        this.nativeLink = nativeLink;
        this.regions = context.regions();
        this.copied = new CopiedSends(lifecycle, messageLimit);
        int longest = lifecycle.options().longestInPlace();
        this.inPlace = longest == 0 ? null : new InPlaceReceives(lifecycle, this, longest);
    }

    @Override
    public Link adopt(Session session, Function<Session, Link> factory) {
        Link made = factory.apply(session);
        MessageLink messages = nativeLink ? (MessageLink) made : new FramedMessages(session, (StreamLink) made);
        link = messages;
        return messages;
    }

    @Override
    public void onUp() {
        RingMessages messages = link == null ? null : link.ring();
        if (messages != null) {
            ring = messages;
            copied.useRing(messages);
            if (inPlace != null) {
                inPlace.useRing(messages);
            }
        }
    }

    @Override
    public void transfer() {
        lifecycle.passOnClose();
        if (inPlace != null) {
            inPlace.update();
        }
        link().pump();
        copied.onProgress();
    }

    @Override
    public void onEnding() {
        copied.onProgress();
        if (inPlace != null) {
            inPlace.update();
        }
    }

    @Override
    public boolean defersClose() {
        return inPlace != null && inPlace.stopShowing();
    }

    @Override
    public boolean takeInput() {
        return inPlace != null && inPlace.onFrame();
    }

    @Override
    public boolean trySend(MemorySegment source, long offset, int length) throws FabricException {
        return copied.trySend(source, offset, length);
    }

    @Override
    public boolean trySend(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment body,
            long bodyOffset,
            int bodyLength)
            throws FabricException {
        return copied.trySend(header, headerOffset, headerLength, body, bodyOffset, bodyLength);
    }

    @Override
    public @Nullable Claim tryClaim(int length) throws FabricException {
        return copied.tryClaim(length);
    }

    @Override
    void checkSendOrder() {
        copied.requireNoClaim();
    }

    @Override
    void startSend(MemorySegment source, long offset, int length, long context) {
        try {
            if (ring != null
                    && length <= FrameRing.LONGEST
                    && takesSendsNow()
                    && ring.trySend(source, offset, length)) {
                sends.completeAtOnce(CompletionKind.SENT, context, length);
                return;
            }
        } catch (BadBufferException _) {
            // Once queued, the operation fails again, and is reported.
        }
        sends.add(Operation.Type.SEND, source, offset, length, context);
        queue.schedule(lifecycle);
    }

    @Override
    void startReceive(MemorySegment target, long offset, int length, long context) {
        RingMessages messages = lifecycle.phase() == EndpointPhase.OPEN ? ring : null;
        try {
            int arrived = messages != null && receives.isClear() ? messages.nextWhole(length) : -1;
            if (messages != null && arrived >= 0) {
                messages.take(target, offset, arrived);
                receives.completeAtOnce(CompletionKind.RECEIVED, context, arrived);
                return;
            }
        } catch (BadBufferException _) {
            // Once queued, the operation fails again, and is reported.
        }
        receives.add(Operation.Type.RECEIVE, target, offset, length, context);
        if (messages == null || !messages.isEmpty()) {
            queue.schedule(lifecycle);
        }
    }

    /** Writes or reads the peer's memory at once, and returns false if the operation has to be queued. */
    boolean accessDirectly(Operation.Type type, MemorySegment buffer, long offset, int length, long address, int key) {
        if (ring == null || !takesSendsNow()) {
            return false;
        }
        return type == Operation.Type.WRITE
                ? ring.frames().writeRemote(buffer, offset, length, address, key)
                : type == Operation.Type.READ && ring.frames().readRemote(buffer, offset, length, address, key);
    }

    @Override
    public long accepted() {
        return super.accepted() + sends.messages();
    }

    @Override
    public boolean isHeldUp() {
        return super.isHeldUp() || copied.isRefused();
    }

    @Override
    void checkTarget(MemorySegment target, long offset, int length) {
        BufferChecks.target(host, target, offset, length);
        if (inPlace != null) {
            throw new IllegalStateException("this endpoint receives in place; poll its queue with a MessageHandler");
        }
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
