package weft.device.tcp.wire;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.ReadableByteChannel;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import weft.device.Status;

/** The bytes that have been read from a socket and not yet parsed. */
public final class FrameInput {
    private final ReadableByteChannel channel;
    private final SocketBuffers buffers;
    private final @Nullable CRC32C crc;

    private SocketBuffers.@Nullable Buffer buffer;
    private int start;
    private int end;

    private long received;

    public FrameInput(ReadableByteChannel channel, SocketBuffers buffers, boolean crc) {
        this.channel = channel;
        this.buffers = buffers;
        this.crc = crc ? new CRC32C() : null;
    }

    public MemorySegment memory() {
        return buffer().memory;
    }

    public int position() {
        return start;
    }

    public int available() {
        return end - start;
    }

    public void skip(int count) {
        start += count;
    }

    public long received() {
        return received;
    }

    public boolean checksCrc() {
        return crc != null;
    }

    /** Checks the whole frame at the position. */
    public void checkCrc(int frameSize) throws TcpPairError {
        if (crc != null) {
            int crcAt = start + frameSize - Iwarp.CRC_BYTES;
            crc.reset();
            crc.update(buffer().window(start, crcAt));
            if ((int) crc.getValue() != memory().get(Iwarp.CRC, crcAt)) {
                throw Termination.BAD_CRC.found();
            }
        }
    }

    /** Adds a byte that the handshake read. */
    public void push(byte value) {
        memory().set(ValueLayout.JAVA_BYTE, end++, value);
    }

    public void fill() throws TcpPairError {
        SocketBuffers.Buffer held = buffer();
        if (start > 0) {
            MemorySegment.copy(held.memory, start, held.memory, 0, end - start);
            end -= start;
            start = 0;
        }
        int count;
        try {
            count = channel.read(held.window(end, SocketBuffers.SIZE));
        } catch (IOException e) {
            throw new TcpPairError(Status.PEER_GONE, "the connection was lost: " + e.getMessage());
        }
        if (count < 0) {
            throw new TcpPairError(Status.PEER_GONE, "the peer closed the connection");
        }
        end += count;
        received += count;
    }

    private SocketBuffers.Buffer buffer() {
        if (buffer == null) {
            buffer = buffers.take();
        }
        return buffer;
    }

    public void releaseIfEmpty() {
        if (start == end) {
            release();
        }
    }

    public void release() {
        if (buffer != null) {
            buffers.give(buffer);
        }
        buffer = null;
        start = 0;
        end = 0;
    }
}
