package weft.cli.peer;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Checksum;

/** Native memory that both a file and a link can use, so bytes pass between them with no copy of ours. */
public final class TransferBuffer {
    public static final int CAPACITY = 256 << 10;

    /** A pipe or terminal that we inherited may be non-blocking, and a file channel cannot wait for it. */
    private static final long RETRY_NANOS = 1_000_000;

    private final MemorySegment segment = Arena.ofAuto().allocate(CAPACITY, 4096);
    private final ByteBuffer view = segment.asByteBuffer();

    public MemorySegment segment() {
        return segment;
    }

    /** Reads from 1 to {@code limit} bytes, or returns -1 at the end. */
    public int readFrom(FileChannel file, int limit) throws IOException {
        int count;
        while ((count = file.read(view.clear().limit(limit))) == 0) {
            LockSupport.parkNanos(RETRY_NANOS);
        }
        return count;
    }

    public void writeTo(FileChannel file, int length) throws IOException {
        for (view.clear().limit(length); view.hasRemaining(); ) {
            if (file.write(view) == 0) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    public void addTo(Checksum checksum, int length) {
        checksum.update(view.clear().limit(length));
    }
}
