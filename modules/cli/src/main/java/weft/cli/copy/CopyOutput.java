package weft.cli.copy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.Checksum;
import weft.cli.peer.CommandLink;
import weft.cli.peer.TransferBuffer;
import weft.linux.OpenFile;

/** Gathers what the sender says, so that many small files leave in one write. Files are read straight into it. */
final class CopyOutput {
    private final CommandLink link;
    private final MemorySegment segment = Arena.ofAuto().allocate(TransferBuffer.CAPACITY, 4096);
    private final ByteBuffer buffer = segment.asByteBuffer();
    private final ByteBuffer view = segment.asByteBuffer();

    CopyOutput(CommandLink link) {
        this.link = link;
    }

    void write(long... numbers) throws IOException {
        makeRoom(numbers.length * Long.BYTES);
        for (long number : numbers) {
            buffer.putLong(number);
        }
    }

    void write(RawPath path) throws IOException {
        write(path.text().length());
        write(path.bytes());
    }

    void write(byte[] bytes) throws IOException {
        makeRoom(bytes.length);
        buffer.put(bytes);
    }

    /** Takes up to {@code limit} of a file's bytes, and returns their count, which is 0 at its end. */
    int writeFrom(OpenFile file, long limit, Checksum checksum) throws IOException {
        int wanted = (int) Math.min(limit, buffer.capacity());
        makeRoom(wanted);
        int start = buffer.position();
        int count = file.read(segment, start, wanted);
        checksum.update(view.limit(start + count).position(start));
        buffer.position(start + count);
        return count;
    }

    void flush() throws IOException {
        if (buffer.position() > 0) {
            link.write(segment, 0, buffer.position(), CommandLink.FOR_EVER);
            buffer.clear();
        }
    }

    private void makeRoom(int length) throws IOException {
        if (buffer.remaining() < length) {
            flush();
        }
    }
}
