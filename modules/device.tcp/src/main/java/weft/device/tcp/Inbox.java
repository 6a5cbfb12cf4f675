package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.ReadableByteChannel;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import weft.device.Status;

/** The bytes that have been read from a socket and not yet understood. */
final class Inbox {
    private final ReadableByteChannel channel;
    private final Buffers buffers;
    private final @Nullable CRC32C crc;

    private Buffers.@Nullable Buffer buffer;
    private int start;
    private int end;

    private long received;

    Inbox(ReadableByteChannel channel, Buffers buffers, boolean crc) {
        this.channel = channel;
        this.buffers = buffers;
        this.crc = crc ? new CRC32C() : null;
    }

    MemorySegment memory() {
        return buffer().memory;
    }

    int position() {
        return start;
    }

    int available() {
        return end - start;
    }

    void skip(int count) {
        start += count;
    }

    long received() {
        return received;
    }

    boolean checksCrc() {
        return crc != null;
    }

    /** Checks the whole frame at the position. */
    void checkCrc(int frameSize) throws Breakage {
        if (crc != null) {
            int crcAt = start + frameSize - Wire.CRC_BYTES;
            crc.reset();
            crc.update(buffer().window(start, crcAt));
            if ((int) crc.getValue() != memory().get(Wire.CRC, crcAt)) {
                throw Termination.BAD_CRC.found();
            }
        }
    }

    /** Adds a byte that the handshake read. */
    void push(byte value) {
        memory().set(ValueLayout.JAVA_BYTE, end++, value);
    }

    void fill() throws Breakage {
        Buffers.Buffer held = buffer();
        if (start > 0) {
            MemorySegment.copy(held.memory, start, held.memory, 0, end - start);
            end -= start;
            start = 0;
        }
        int count;
        try {
            count = channel.read(held.window(end, Buffers.SIZE));
        } catch (IOException e) {
            throw new Breakage(Status.PEER_GONE, "the connection was lost: " + e.getMessage());
        }
        if (count < 0) {
            throw new Breakage(Status.PEER_GONE, "the peer closed the connection");
        }
        end += count;
        received += count;
    }

    private Buffers.Buffer buffer() {
        if (buffer == null) {
            buffer = buffers.take();
        }
        return buffer;
    }

    void releaseIfEmpty() {
        if (start == end) {
            release();
        }
    }

    void release() {
        if (buffer != null) {
            buffers.give(buffer);
        }
        buffer = null;
        start = 0;
        end = 0;
    }
}
