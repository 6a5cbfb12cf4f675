package weft.device;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BufferAccessTest {
    private static final int SIZE = 256;

    private final byte[] array = new byte[SIZE];
    private final MemorySegment own = Arena.ofAuto().allocate(SIZE);

    @Test
    void compiledCodeReportsATruncatedFileBeforeItReturns(@TempDir Path directory) throws IOException {
        List<Consumer<MemorySegment>> accesses = List.of(
                buffer -> BufferAccess.fromBuffer(buffer, 0, own, 0, 10),
                buffer -> BufferAccess.fromBuffer(buffer, 0, own, 0, SIZE),
                buffer -> BufferAccess.fromBuffer(buffer, 0, array, 0, SIZE),
                buffer -> BufferAccess.toBuffer(own, 0, buffer, 0, 10),
                buffer -> BufferAccess.toBuffer(own, 0, buffer, 0, SIZE),
                buffer -> BufferAccess.toBuffer(array, 0, buffer, 0, SIZE),
                buffer -> BufferAccess.setLong(buffer, 0, 1),
                buffer -> BufferAccess.probe(buffer, 0, SIZE));
        MemorySegment intact = map(directory.resolve("intact"), SIZE);
        MemorySegment truncated = map(directory.resolve("truncated"), 0);
        // The rounds meet the interpreter and each compiler in turn.
        for (int round = 0; round < 50; round++) {
            for (Consumer<MemorySegment> access : accesses) {
                assertThrows(BadBufferException.class, () -> access.accept(truncated));
                for (int i = 0; i < 10_000; i++) {
                    access.accept(intact);
                }
            }
        }
    }

    private static MemorySegment map(Path path, int kept) throws IOException {
        try (FileChannel file = FileChannel.open(path, CREATE, READ, WRITE)) {
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, Arena.ofAuto());
            file.truncate(kept);
            return mapping;
        }
    }

    @Test
    void onlyTheBuffersOwnFaultsAreBlamedOnIt() {
        MemorySegment freed;
        try (Arena arena = Arena.ofShared()) {
            freed = arena.allocate(SIZE);
        }
        assertThrows(BadBufferException.class, () -> BufferAccess.fromBuffer(freed, 0, own, 0, SIZE));
        assertThrows(BadBufferException.class, () -> BufferAccess.toBuffer(own, 0, own.asReadOnly(), 0, SIZE));

        assertThrowsExactly(IllegalStateException.class, () -> BufferAccess.fromBuffer(own, 0, freed, 0, SIZE));
        assertThrowsExactly(IllegalStateException.class, () -> BufferAccess.toBuffer(freed, 0, own, 0, SIZE));
        assertThrowsExactly(IndexOutOfBoundsException.class, () -> BufferAccess.toBuffer(own, 0, own, 1, SIZE));
    }
}
