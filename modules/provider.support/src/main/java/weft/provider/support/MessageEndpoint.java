package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.MappedWrites;
import weft.fabric.RemoteAccess;

/** The data path of a {@code MESSAGE} endpoint: it queues operations for the link. */
final class MessageEndpoint extends BaseEndpoint {
    private final int messageLimit;
    private @Nullable MessageLink link;
    private @Nullable RemoteAccess remoteAccess;
    private boolean closeDue;

    MessageEndpoint(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        super(fabric, queue, options, remote);
        this.messageLimit = fabric.limits().message();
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
    public boolean send(MemorySegment source, long offset, int length, long context) {
        checkSource(source, offset, length);
        queue.enter();
        try {
            boolean posted = post(source, offset, length, context);
            flush();
            return posted;
        } finally {
            queue.exit();
        }
    }

    @Override
    public int sendEach(Buffers buffers, int from, long firstContext) {
        Objects.checkFromToIndex(from, buffers.size(), buffers.size());
        for (int i = from; i < buffers.size(); i++) {
            checkSource(buffers.segment(i), buffers.offset(i), buffers.length(i));
        }
        queue.enter();
        try {
            int i = from;
            while (i < buffers.size()
                    && post(buffers.segment(i), buffers.offset(i), buffers.length(i), firstContext + i)) {
                i++;
            }
            flush();
            return i - from;
        } finally {
            queue.exit();
        }
    }

    private boolean post(MemorySegment source, long offset, int length, long context) {
        if (sends.isFull() || !queue.reserve()) {
            return false;
        }
        if (sends.isEmpty() && isUp() && !sends.isSealed() && sendNow(source, offset, length)) {
            queue.sink().add(CompletionKind.SENT, context, length, 0, id());
        } else {
            sends.add(Operation.Type.SEND, source, offset, length, context);
            queue.schedule(this);
        }
        return true;
    }

    private boolean sendNow(MemorySegment source, long offset, int length) {
        try {
            return link().sendNow(source, offset, length);
        } catch (IllegalStateException _) {
            return false; // A closed arena: the queued operation meets it again, and fails.
        }
    }

    private void flush() {
        if (isUp()) {
            link().flush();
        }
    }

    @Override
    public boolean receive(MemorySegment target, long offset, int length, long context) {
        BufferChecks.target(fabric, target, offset, length);
        if (options.sharedReceives() != null) {
            throw new IllegalStateException("this endpoint draws from shared receives; post there");
        }
        return postReceive(target, offset, length, context);
    }

    void checkSource(MemorySegment source, long offset, int length) {
        BufferChecks.source(fabric, source, offset, length);
        BufferChecks.atMost(length, messageLimit, "a message");
    }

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
