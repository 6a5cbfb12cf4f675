package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.ScatteringByteChannel;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import weft.device.Status;

/** The bytes that have been read from a socket and not yet understood. */
final class Inbox {
    /** Enough for the frames between two bulk payloads, and little of the second, which is better read in place. */
    private static final int GLIMPSE = 1024;

    private final ScatteringByteChannel channel;
    private final Buffers buffers;
    private final @Nullable CRC32C crc;
    private final ByteBuffer[] pieces = new ByteBuffer[2];

    private Buffers.@Nullable Buffer buffer;
    private int start;
    private int end;
    private boolean exhausted;
    private long received;

    Inbox(ScatteringByteChannel channel, Buffers buffers, boolean crc) {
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

    /** Whether the last read took all that the socket had. */
    boolean exhausted() {
        return exhausted;
    }

    boolean checksCrc() {
        return crc != null;
    }

    /** Checks the whole frame at the position. */
    void checkCrc(int frameSize) throws Breakage {
        if (crc != null) {
            int crcAt = start + frameSize - Wire.CRC_BYTES;
            crc.reset();
            crc.update(buffer().window(0, start, crcAt));
            if ((int) crc.getValue() != memory().get(Wire.CRC, crcAt)) {
                throw Termination.BAD_CRC.found();
            }
        }
    }

    /** Adds a byte that the handshake read. */
    void push(byte value) {
        memory().set(ValueLayout.JAVA_BYTE, end++, value);
    }

    void fill(boolean glimpse) throws Breakage {
        Buffers.Buffer held = buffer();
        if (start > 0) {
            MemorySegment.copy(held.memory, start, held.memory, 0, end - start);
            end -= start;
            start = 0;
        }
        ByteBuffer space = held.window(0, end, glimpse ? Math.min(end + GLIMPSE, Buffers.SIZE) : Buffers.SIZE);
        try {
            end += account(channel.read(space), space);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    /** Reads into the target and then glimpses what follows. Needs an empty inbox. Returns the target's share. */
    int fillThrough(ByteBuffer target) throws Breakage {
        int wanted = target.remaining();
        pieces[0] = target;
        pieces[1] = buffer().window(0, 0, GLIMPSE);
        try {
            int count = account((int) channel.read(pieces, 0, 2), pieces[1]);
            start = 0;
            end = Math.max(0, count - wanted);
            return count - end;
        } catch (IOException e) {
            throw lost(e);
        }
    }

    private int account(int count, ByteBuffer space) throws Breakage {
        if (count < 0) {
            throw new Breakage(Status.PEER_GONE, "the peer closed the connection");
        }
        exhausted = space.hasRemaining();
        received += count;
        return count;
    }

    private static Breakage lost(IOException cause) {
        return new Breakage(Status.PEER_GONE, "the connection was lost: " + cause.getMessage());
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
