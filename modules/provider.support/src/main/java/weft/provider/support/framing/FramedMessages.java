package weft.provider.support.framing;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.ring.RingMessages;
import weft.provider.support.ring.RingStream;

/**
 * Messages on a stream: each is its length, in four big-endian bytes, and then its bytes. Where a frame ring carries the
 * stream, the messages use that ring as it is, and the stream only opens and closes the connection.
 */
public final class FramedMessages implements MessageLink {
    static final VarHandle LENGTH = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final int HEADER = Integer.BYTES;
    /** Up to this size a copy is cheaper than a write or a read of its own. */
    static final int SMALL = 1024;

    private static final int BETWEEN_MESSAGES = -1;

    private final Session session;
    private final StreamLink stream;
    private final OperationQueue sends;
    private final OperationQueue receives;
    private final MessageFramer framer;
    private final MessageDeframer deframer;
    private int arriving = BETWEEN_MESSAGES;
    private @Nullable RingMessages ring;
    private @Nullable OversizedMessage oversized;
    private boolean closing;
    private boolean closeDue;

    public FramedMessages(Session session, StreamLink stream) {
        this.session = session;
        this.stream = stream;
        this.sends = session.sends();
        this.receives = session.receives();
        this.framer = new MessageFramer(stream, session);
        this.deframer = new MessageDeframer(stream);
    }

    @Override
    public void start() throws IOException {
        stream.start();
    }

    @Override
    public @Nullable RingMessages ring() {
        RingStream bytes = ring == null ? stream.ring() : null;
        if (bytes != null) {
            ring = new RingMessages(bytes.frames());
        }
        return ring;
    }

    @Override
    public void pump() {
        if (closing) {
            deframer.skipAll();
        } else {
            receiveAll();
        }
        while (!sends.isEmpty() && send(sends.head())) {
            sends.complete();
        }
        if (framer.drain() && closeDue && sends.isEmpty() && !session.isOver()) {
            closeDue = false;
            stream.close();
        }
        stream.pump();
    }

    /** Writes more of a message, counting its header in {@code done}, and returns whether that was all. */
    private boolean send(Operation message) {
        if (ring != null) {
            return !session.isOver() && ring.send(message);
        }
        if (!framer.isOpen()) {
            return false;
        }
        if (message.done == 0) {
            int joined = message.length <= SMALL ? message.length : 0;
            if (!framer.add(message.segment, message.offset, message.length, joined)) {
                return false;
            }
            message.done = HEADER + joined;
        }
        int sent = message.done - HEADER;
        if (sent < message.length && framer.drain() && framer.isOpen()) {
            message.done += stream.write(message.segment, message.offset + sent, message.length - sent);
        }
        return message.done == HEADER + message.length;
    }

    private void receiveAll() {
        if (oversized != null) {
            if (session.isOver()) {
                refuse(Reason.MESSAGE_TOO_LONG, oversized.forReceiver());
            }
            return;
        }
        if (ring != null) {
            receiveFrom(ring);
            return;
        }
        while (!receives.isEmpty()) {
            Operation buffer = receives.head();
            int length = arriving == BETWEEN_MESSAGES
                    ? deframer.takeWhole(buffer.segment, buffer.offset, buffer.length)
                    : -1;
            if (length >= 0) {
                receives.complete(CompletionKind.RECEIVED, length, 0);
            } else if (!receive(buffer)) {
                return;
            }
        }
    }

    private void receiveFrom(RingMessages messages) {
        try {
            messages.receive(receives, !session.isOver());
            if (!receives.isEmpty() && messages.isEmpty()) {
                starve(messages.isInsideMessage());
            }
        } catch (FabricException e) {
            OversizedMessage message = messages.oversized();
            if (message != null) {
                refuse(message);
            } else {
                refuse(e.reason(), String.valueOf(e.getMessage()));
            }
        }
    }

    private boolean receive(Operation buffer) {
        if (arriving == BETWEEN_MESSAGES && !readHeader(buffer)) {
            return false;
        }
        buffer.done += deframer.read(buffer.segment, buffer.offset + buffer.done, arriving - buffer.done);
        if (buffer.done < arriving) {
            return starve(true);
        }
        receives.complete(CompletionKind.RECEIVED, arriving, 0);
        arriving = BETWEEN_MESSAGES;
        return true;
    }

    private boolean readHeader(Operation buffer) {
        if (!deframer.hasHeader()) {
            return starve(!deframer.isEmpty());
        }
        int length = deframer.takeHeader();
        if (length < 0) {
            return refuse(Reason.PROTOCOL, "the peer announced a message of " + length + " bytes");
        }
        if (length > buffer.length) {
            return refuse(new OversizedMessage(length, buffer.length));
        }
        arriving = length;
        return true;
    }

    private boolean refuse(OversizedMessage message) {
        if (session.isOver() || !stream.report(message)) {
            return refuse(Reason.MESSAGE_TOO_LONG, message.forReceiver());
        }
        // The receive fails with the session, so that a program which aborts at once does not cut the notice off.
        oversized = message;
        session.failAfterNotice(message);
        return false;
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
        framer.drain();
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
        if (ring != null) {
            details.put("sent", Long.toString(sends.messages()));
            details.put("received", Long.toString(receives.messages()));
        }
    }
}
