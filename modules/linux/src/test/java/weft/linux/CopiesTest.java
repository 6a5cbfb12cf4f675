package weft.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.base.memory.OwnedMemory;

/** Large copies leave the JVM's checks behind, so they must make their own. */
class CopiesTest {
    private static final int SIZE = 600_000;

    private final MemorySegment source = Arena.ofAuto().allocate(SIZE);
    private final MemorySegment target = Arena.ofAuto().allocate(SIZE);

    /** Takes the C library's path wherever the segments allow it. */
    private static void copy(MemorySegment source, long from, MemorySegment target, long to, int length) {
        OwnedMemory.add(target);
        Copies.copy(source, from, target, to, length, target);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4095, 4096, 262_144, 524_289})
    void copiesExactlyTheRange(int length) {
        byte[] bytes = new byte[SIZE];
        new Random(length).nextBytes(bytes);
        source.copyFrom(MemorySegment.ofArray(bytes));
        byte[] expected = new byte[SIZE];
        System.arraycopy(bytes, 3, expected, 7, length);

        copy(source, 3, target, 7, length);
        assertThat(target.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(expected);

        byte[] onHeap = new byte[SIZE];
        copy(source, 3, MemorySegment.ofArray(onHeap), 7, length);
        assertThat(onHeap).isEqualTo(expected);
        target.fill((byte) 0);
        copy(MemorySegment.ofArray(bytes).asSlice(3), 0, target, 7, length);
        assertThat(target.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(expected);
    }

    @Test
    void misuseThrows() {
        assertThatThrownBy(() -> copy(source, 1, target, 0, SIZE)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> copy(source, 0, target, -1, SIZE)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> copy(source, 0, target.asReadOnly(), 0, SIZE))
                .isInstanceOf(IllegalArgumentException.class);
        MemorySegment freed;
        try (Arena arena = Arena.ofShared()) {
            freed = arena.allocate(SIZE);
        }
        assertThatThrownBy(() -> copy(freed, 0, target, 0, SIZE)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> copy(source, 0, freed, 0, SIZE)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aTruncatedFileDoesNotEndTheProcess(@TempDir Path directory) throws IOException {
        Path file = Files.write(directory.resolve("file"), new byte[SIZE]);
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, SIZE, arena);
            channel.truncate(0);
            assertThatThrownBy(() -> {
                        Copies.copy(mapped, 0, target, 0, SIZE, mapped);
                        Thread.yield(); // The JVM raises the error at its next opportunity.
                    })
                    .isInstanceOf(InternalError.class);
        }
    }
}
