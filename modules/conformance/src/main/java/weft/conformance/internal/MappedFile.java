package weft.conformance.internal;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Buffers that are mapped files. */
public final class MappedFile {
    // No platform has larger pages, and the page that holds a file's last byte stays usable.
    private static final int PAGE = 64 * 1024;

    private MappedFile() {}

    /** A zeroed mapping whose file holds all of it. */
    public static MemorySegment intact(int length) throws IOException {
        return map(length, length);
    }

    /** A mapping whose file has lost its second half, or everything if the mapping is short. */
    public static MemorySegment truncated(int length) throws IOException {
        return map(length, length / 2 / PAGE * PAGE);
    }

    private static MemorySegment map(int length, int kept) throws IOException {
        try (FileChannel file = FileChannel.open(Files.createTempFile("weft", null), READ, WRITE, DELETE_ON_CLOSE)) {
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, length, Arena.ofAuto());
            file.truncate(kept);
            return mapping;
        }
    }
}
