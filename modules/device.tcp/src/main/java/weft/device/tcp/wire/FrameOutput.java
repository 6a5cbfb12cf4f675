package weft.device.tcp.wire;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;

/**
 * Builds frames and writes them to the socket. A frame exists once it is sealed, so a source that throws leaves no
 * trace.
 */
public final class FrameOutput {
    /** The bytes kept free for the frames that end a connection. */
    private static final int RESERVE = 8 * 1024;

    /** More than the headers and trailers around one payload, with the small frames that may follow it. */
    public static final int OVERHEAD = 256;

    private final WritableByteChannel channel;
    private final SocketBuffers buffers;
    private final @Nullable CRC32C crc;

    private SocketBuffers.@Nullable Buffer buffer;
    private MemorySegment memory = MemorySegment.NULL;
    private int start;
    private int end;
    private int cursor;
    private boolean blocked;
    private boolean dead;
    private long written;

    public FrameOutput(WritableByteChannel channel, SocketBuffers buffers, boolean crc) {
        this.channel = channel;
        this.buffers = buffers;
        this.crc = crc ? new CRC32C() : null;
    }

    public int room() {
        return SocketBuffers.SIZE - RESERVE - end;
    }

    /** Whether any small message fits, or a worthwhile piece of a large message. */
    public boolean hasRoom() {
        return room() >= Iwarp.BULK + OVERHEAD;
    }

    /** How much of a payload the next frame can carry. */
    public int fit(int remaining) {
        return Math.min(Math.min(remaining, Iwarp.MAX_PAYLOAD), room() - OVERHEAD);
    }

    public boolean isEmpty() {
        return start == end;
    }

    /** Whether the socket has taken every frame. */
    public boolean hasWrittenAll() {
        return start == end && !dead;
    }

    /** Whether the socket refused some of the last write. */
    public boolean blocked() {
        return blocked;
    }

    public long written() {
        return written;
    }

    public FrameOutput tagged(int opcode, boolean last, int stag, long offset) {
        return begin(Iwarp.TAGGED | opcode, last).putInt(stag).putLong(offset);
    }

    public FrameOutput untagged(int opcode, boolean last, int queue, int sequence, int offset) {
        return begin(opcode, last).putInt(0).putInt(queue).putInt(sequence).putInt(offset);
    }

    public void note(int kind, int value) {
        tagged(Iwarp.WRITE, true, Iwarp.NOTE_STAG, (long) kind << 32 | Integer.toUnsignedLong(value))
                .seal();
    }

    private FrameOutput begin(int control, boolean last) {
        if (buffer == null) {
            buffer = buffers.take();
            memory = buffer.memory;
        }
        memory.set(Iwarp.U16, end + Iwarp.CONTROL, (char) (control | Iwarp.VERSIONS | (last ? Iwarp.LAST : 0)));
        cursor = end + Iwarp.STAG;
        return this;
    }

    public FrameOutput putInt(int value) {
        memory.set(Iwarp.I32, cursor, value);
        cursor += Integer.BYTES;
        return this;
    }

    public FrameOutput putLong(long value) {
        memory.set(Iwarp.I64, cursor, value);
        cursor += Long.BYTES;
        return this;
    }

    public FrameOutput payload(MemorySegment source, long offset, int length) {
        if (length > 0) {
            BufferAccess.fromBuffer(source, offset, memory, cursor, length);
        }
        cursor += length;
        return this;
    }

    public void seal() {
        memory.set(Iwarp.U16, end, (char) (cursor - end - Iwarp.LENGTH_BYTES));
        int crcAt = end + Iwarp.frameSize(cursor - end) - Iwarp.CRC_BYTES;
        memory.set(Iwarp.I64, cursor, 0); // The padding, and the CRC field when it is not in use.
        if (crc != null) {
            crc.reset();
            crc.update(Objects.requireNonNull(buffer).window(end, crcAt));
            memory.set(Iwarp.CRC, crcAt, (int) crc.getValue());
        }
        end = crcAt + Iwarp.CRC_BYTES;
    }

    public int mark() {
        return end;
    }

    /** Takes back the frames built since the mark. */
    public void rewind(int mark) {
        end = mark;
    }

    /** Writes what the socket takes, and returns whether that was everything. */
    public boolean drain() {
        try {
            if (buffer != null && !dead && start < end) {
                int count = channel.write(buffer.window(start, end));
                start += count;
                written += count;
            }
        } catch (IOException _) {
            dead = true; // The reader first takes what the peer sent, and then reports the failure.
        }
        blocked = !dead && start < end;
        if (!blocked) {
            release();
        }
        return !blocked;
    }

    /** Gives up the buffer, and returns the bytes that are still owed to the peer. */
    public ByteBuffer close() {
        byte[] rest = dead ? new byte[0] : memory.asSlice(start, end - start).toArray(ValueLayout.JAVA_BYTE);
        release();
        return ByteBuffer.wrap(rest);
    }

    private void release() {
        if (buffer != null) {
            buffers.give(buffer);
        }
        buffer = null;
        memory = MemorySegment.NULL;
        start = 0;
        end = 0;
    }
}
