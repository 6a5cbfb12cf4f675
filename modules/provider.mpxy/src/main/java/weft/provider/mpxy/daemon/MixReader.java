package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;

/** Gathers one channel's messages in that channel's own part of the client's command buffer. */
final class MixReader {
    /** The buffer's size: the largest message plus the largest inline payload. */
    static final int BYTES = Mix.LARGEST_REQUEST + Mix.LARGEST_INLINE;

    final MemorySegment memory;

    private final MixChannel channel;
    private final ByteBuffer buffer;
    private boolean ended;

    MixReader(MixChannel channel, MemorySegment memory) {
        this.channel = channel;
        this.memory = memory;
        this.buffer = memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    /**
     * Reads what has come of the next message, and returns its operation once it is whole.
     *
     * @throws ProtocolException if it is malformed, or input ends inside it
     */
    @Nullable
    MixOp read(ClientChannels channels) throws IOException {
        for (int size = size(); buffer.position() < size; size = size()) {
            int count = channels.read(channel, buffer.limit(size));
            if (count < 0) {
                requireNothingBegun();
            }
            if (count <= 0) {
                ended = count < 0;
                return null;
            }
        }
        return MixOp.of(code());
    }

    /** Throws if the client's input has ended inside a message. */
    void requireNothingBegun() throws ProtocolException {
        if (buffer.position() > 0) {
            throw new ProtocolException("its input ended after " + buffer.position() + " of " + size() + " bytes");
        }
    }

    /** The message's size, as far as the bytes read so far tell. */
    private int size() throws ProtocolException {
        if (buffer.position() < Mix.HEADER) {
            return Mix.HEADER;
        }
        int version = Byte.toUnsignedInt(buffer.get(Mix.VERSION_AT));
        MixOp op = MixOp.of(code());
        if (version != Mix.VERSION) {
            throw new ProtocolException("it speaks version " + version + ", not " + Mix.VERSION);
        }
        if (op == null || op.requestBytes == 0) {
            throw new ProtocolException("the operation is unknown");
        }
        if (channel == MixChannel.EVENT && !op.isConnectionOperation()) {
            throw new ProtocolException("only connection operations may use the event channel");
        }
        if (op != MixOp.SEND || buffer.position() < op.requestBytes || (buffer.get(Mix.FLAGS_AT) & Mix.INLINE) == 0) {
            return op.requestBytes;
        }
        int inline = buffer.getInt(MixRings.LENGTH);
        if (inline < 0 || inline > Mix.LARGEST_INLINE) {
            throw new ProtocolException("it announced " + inline + " inline bytes, of " + Mix.LARGEST_INLINE);
        }
        return op.requestBytes + inline;
    }

    private int code() {
        return Byte.toUnsignedInt(buffer.get(Mix.OP_AT));
    }

    /** The whole message, which ends at the position. */
    ByteBuffer message() {
        return buffer;
    }

    /** Names the current message's operation for the log, without reading stale bytes of an earlier message. */
    String operation() {
        if (buffer.position() <= Mix.OP_AT) {
            return "an operation not yet named";
        }
        MixOp op = MixOp.of(code());
        return op == null ? "operation " + code() : op.name();
    }

    boolean hasEnded() {
        return ended;
    }

    void clear() {
        buffer.clear();
    }
}
