package weft.provider.support;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Messages on a stream: each is its length, in four big-endian bytes, and then its bytes. */
final class FramedMessages implements MessageLink {
    private static final ValueLayout.OfInt LENGTH = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int HEADER = Integer.BYTES;
    // Up to this size a copy is cheaper than a second write.
    private static final int JOINED = 1024;
    private static final int BETWEEN_MESSAGES = -1;

    private final Session session;
    private final StreamLink stream;
    private final Operations sends;
    private final Operations receives;
    private final MemorySegment scratch = MemorySegment.ofArray(new byte[HEADER + JOINED]);
    private int arriving = BETWEEN_MESSAGES;
    private boolean closing;
    private boolean closeDue;

    FramedMessages(Session session, StreamLink stream) {
        this.session = session;
        this.stream = stream;
        this.sends = session.sends();
        this.receives = session.receives();
    }

    @Override
    public void start() throws IOException {
        stream.start();
    }

    @Override
    public void pump() {
        if (closing) {
            stream.skipAll();
        } else {
            while (!receives.isEmpty() && receive(receives.head())) {}
        }
        while (!sends.isEmpty() && stream.writable() && send(sends.head())) {
            sends.complete();
        }
        if (closeDue && sends.isEmpty() && !session.isOver()) {
            closeDue = false;
            stream.close();
        }
        stream.pump();
    }

    /** Writes more of a message, counting its header in {@code done}, and returns whether that was all. */
    private boolean send(Operation message) {
        if (message.done < HEADER) {
            int joined = message.length <= JOINED ? message.length : 0;
            scratch.set(LENGTH, 0, message.length);
            MemorySegment.copy(message.segment, message.offset, scratch, HEADER, joined);
            message.done += stream.write(scratch, message.done, HEADER + joined - message.done);
        }
        int sent = message.done - HEADER;
        if (sent >= 0 && sent < message.length && stream.writable()) {
            message.done += stream.write(message.segment, message.offset + sent, message.length - sent);
        }
        return message.done == HEADER + message.length;
    }

    private boolean receive(Operation buffer) {
        if (arriving == BETWEEN_MESSAGES && !readHeader(buffer)) {
            return false;
        }
        buffer.done += stream.read(buffer.segment, buffer.offset + buffer.done, arriving - buffer.done);
        if (buffer.done < arriving) {
            return starve(true);
        }
        receives.complete(CompletionKind.RECEIVED, arriving, 0);
        arriving = BETWEEN_MESSAGES;
        return true;
    }

    private boolean readHeader(Operation buffer) {
        if (stream.available() < HEADER) {
            return starve(stream.available() > 0);
        }
        stream.read(scratch, 0, HEADER);
        int length = scratch.get(LENGTH, 0);
        if (length < 0) {
            return refuse(Reason.PROTOCOL, "the peer announced a message of " + length + " bytes");
        }
        if (length > buffer.length) {
            return refuse(
                    Reason.MESSAGE_TOO_LONG,
                    "a message of " + length + " bytes met a receive of " + buffer.length + "; post larger ones");
        }
        arriving = length;
        return true;
    }

    private boolean starve(boolean insideMessage) {
        if (stream.inputEnded() && insideMessage) {
            return refuse(Reason.PROTOCOL, "the peer closed inside a message");
        }
        if (stream.inputEnded()) {
            receives.finish(null);
        }
        return false;
    }

    private boolean refuse(Reason reason, String why) {
        receives.finish(new FabricException(reason, "cannot receive: " + why));
        session.fail(reason, why);
        return false;
    }

    @Override
    public void flush() {
        stream.flush();
    }

    @Override
    public void close() {
        closing = true;
        closeDue = true;
    }

    @Override
    public void release() {
        stream.release();
    }

    @Override
    public void discard() {
        stream.discard();
    }

    @Override
    public @Nullable String state() {
        return stream.state();
    }

    @Override
    public void describe(Map<String, String> details) {
        stream.describe(details);
    }
}
