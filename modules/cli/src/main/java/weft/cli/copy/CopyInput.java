package weft.cli.copy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.Checksum;
import weft.cli.peer.CommandLink;
import weft.cli.peer.TransferBuffer;
import weft.fabric.ByteStream;
import weft.linux.OpenFile;

/** Buffers what the sender says, and checks its ranges. Files are written straight from it. */
final class CopyInput {
    private final CommandLink link;
    private final MemorySegment segment = Arena.ofAuto().allocate(TransferBuffer.CAPACITY, 4096);
    private final ByteBuffer buffer = segment.asByteBuffer().flip();
    private final ByteBuffer view = segment.asByteBuffer();

    CopyInput(CommandLink link) {
        this.link = link;
    }

    long read(String what, long min, long max) throws IOException {
        require(Long.BYTES);
        long number = buffer.getLong();
        if (number < min || number > max) {
            throw new IOException("the peer at " + link.peer() + " sent nonsense: " + number + " as " + what);
        }
        return number;
    }

    RawPath readPath() throws IOException {
        return RawPath.of(read((int) read("the length of a path", 0, OpenFile.LONGEST_PATH)));
    }

    byte[] read(int length) throws IOException {
        require(length);
        byte[] bytes = new byte[length];
        buffer.get(bytes);
        return bytes;
    }

    /** Passes the next bytes to a file, and returns their count. Whole buffers keep a large file's writes aligned. */
    int readInto(OpenFile file, long limit, Checksum checksum) throws IOException {
        int count = (int) Math.min(limit, buffer.capacity());
        require(count);
        int start = buffer.position();
        checksum.update(view.limit(start + count).position(start));
        file.write(segment, start, count);
        buffer.position(start + count);
        return count;
    }

    private void require(int length) throws IOException {
        if (buffer.remaining() >= length) {
            return;
        }
        buffer.compact().flip();
        while (buffer.limit() < length) {
            int count = link.read(segment, buffer.limit(), buffer.capacity() - buffer.limit(), CommandLink.FOR_EVER);
            if (count == ByteStream.END) {
                throw new IOException("the peer at " + link.peer() + " ended the stream too early");
            }
            buffer.limit(buffer.limit() + count);
        }
    }
}
