package weft.device.tcp;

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
final class Outbox {
    /** Kept free for the frames that end a connection. */
    private static final int RESERVE = 8 * 1024;

    /** More than the headers and trailers around one payload, with the small frames that may follow it. */
    static final int OVERHEAD = 256;

    private final WritableByteChannel channel;
    private final Buffers buffers;
    private final @Nullable CRC32C crc;

    private Buffers.@Nullable Buffer buffer;
    private MemorySegment memory = MemorySegment.NULL;
    private int start;
    private int end;
    private int cursor;
    private boolean blocked;
    private boolean dead;
    private long written;

    Outbox(WritableByteChannel channel, Buffers buffers, boolean crc) {
        this.channel = channel;
        this.buffers = buffers;
        this.crc = crc ? new CRC32C() : null;
    }

    int room() {
        return Buffers.SIZE - RESERVE - end;
    }

    /** Whether any small message fits, or a worthwhile piece of a large one. */
    boolean hasRoom() {
        return room() >= Wire.BULK + OVERHEAD;
    }

    /** How much of a payload the next frame can carry. */
    int fit(int remaining) {
        return Math.min(Math.min(remaining, Wire.MAX_PAYLOAD), room() - OVERHEAD);
    }

    boolean isEmpty() {
        return start == end;
    }

    /** Whether the socket refused some of the last write. */
    boolean blocked() {
        return blocked;
    }

    long written() {
        return written;
    }

    Outbox tagged(int opcode, boolean last, int stag, long offset) {
        return begin(Wire.TAGGED | opcode, last).putInt(stag).putLong(offset);
    }

    Outbox untagged(int opcode, boolean last, int queue, int sequence, int offset) {
        return begin(opcode, last).putInt(0).putInt(queue).putInt(sequence).putInt(offset);
    }

    void note(int kind, int value) {
        tagged(Wire.WRITE, true, Wire.NOTE_STAG, (long) kind << 32 | Integer.toUnsignedLong(value))
                .seal();
    }

    private Outbox begin(int control, boolean last) {
        if (buffer == null) {
            buffer = buffers.take();
            memory = buffer.memory;
        }
        memory.set(Wire.U16, end + Wire.CONTROL, (char) (control | Wire.VERSIONS | (last ? Wire.LAST : 0)));
        cursor = end + Wire.STAG;
        return this;
    }

    Outbox putInt(int value) {
        memory.set(Wire.I32, cursor, value);
        cursor += Integer.BYTES;
        return this;
    }

    Outbox putLong(long value) {
        memory.set(Wire.I64, cursor, value);
        cursor += Long.BYTES;
        return this;
    }

    Outbox payload(MemorySegment source, long offset, int length) {
        if (length > 0) {
            BufferAccess.fromBuffer(source, offset, memory, cursor, length);
        }
        cursor += length;
        return this;
    }

    void seal() {
        memory.set(Wire.U16, end, (char) (cursor - end - Wire.LENGTH_BYTES));
        int crcAt = end + Wire.frameSize(cursor - end) - Wire.CRC_BYTES;
        memory.set(Wire.I64, cursor, 0); // The padding, and the CRC field when it is not in use.
        if (crc != null) {
            crc.reset();
            crc.update(Objects.requireNonNull(buffer).window(end, crcAt));
            memory.set(Wire.CRC, crcAt, (int) crc.getValue());
        }
        end = crcAt + Wire.CRC_BYTES;
    }

    int mark() {
        return end;
    }

    /** Takes back the frames built since the mark. */
    void rewind(int mark) {
        end = mark;
    }

    /** Writes what the socket takes, and returns whether that was everything. */
    boolean drain() {
        try {
            if (buffer != null && !dead && start < end) {
                int count = channel.write(buffer.window(start, end));
                start += count;
                written += count;
            }
        } catch (IOException _) {
            dead = true; // What the peer sent first is still to be read, and the reader then finds the cause.
        }
        blocked = !dead && start < end;
        if (!blocked) {
            release();
        }
        return !blocked;
    }

    /** Gives up the buffer, and returns the bytes that are still owed to the peer. */
    ByteBuffer close() {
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
