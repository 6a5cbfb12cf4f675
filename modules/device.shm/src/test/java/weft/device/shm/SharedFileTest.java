package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.Access;
import weft.device.BadBufferException;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;
import weft.device.shm.memory.ShmRegion;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/** What a peer gets of a program's files and memory. */
class SharedFileTest extends TwoNodes {
    private static final int SIZE = 256 * 1024;

    private final MemorySegment target = End.filled(SIZE, 0);

    @Test
    void thePeerReadsASharedFileItselfUntilItIsTruncated(@TempDir Path directory) throws IOException {
        Path file = create(directory, "rw-r--r--");
        try (MemoryRegion region = server.domain.share(map(file), file)) {
            assertThrows(
                    SystemCallException.class, () -> SharedMemory.mapUnscoped(((ShmRegion) region).file(), SIZE, true));
            read(region);
            pollUntil(() -> near.sent == 1 && readNow(region));
            target.fill((byte) 0);
            assertTrue(readNow(region));
            assertEquals(-1, target.mismatch(End.filled(SIZE, 7)));

            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                channel.truncate(SIZE / 2);
            }
            assertFalse(readNow(region));
            read(region);
            pollUntil(() -> !near.failures.isEmpty());
            assertEquals(List.of(Status.REMOTE_ACCESS), near.failures);
        }
    }

    @Test
    void neitherAFileThatOthersMayWriteNorARegisteredMappingIsHandedOut(@TempDir Path directory) throws IOException {
        Path file = create(directory, "rw-rw-rw-");
        for (MemoryRegion region : List.of(
                server.domain.share(map(file), file), server.domain.register(map(file), Set.of(Access.REMOTE_READ)))) {
            assertFalse(((ShmRegion) region).isGrantable());
            int expected = near.sent + 1;
            target.fill((byte) 0);
            read(region);
            pollUntil(() -> near.sent == expected);
            assertEquals(-1, target.mismatch(End.filled(SIZE, 7)));
            region.close();
        }
    }

    @Test
    void closingRegisteredMemoryWaitsForTheCopyInProgress() throws Exception {
        ShmRegion region = (ShmRegion) server.domain.register(Arena.ofAuto().allocate(8), Set.of(Access.REMOTE_WRITE));
        region.pin();
        FutureTask<Boolean> closing = new FutureTask<>(region::close, true);
        Thread.ofPlatform().start(closing);
        assertThrows(TimeoutException.class, () -> closing.get(50, TimeUnit.MILLISECONDS));
        region.unpin();
        assertTrue(closing.get(10, TimeUnit.SECONDS));
        assertThrows(BadBufferException.class, region::pin);
        region.unpin();
    }

    private void read(MemoryRegion region) {
        assertTrue(near.pair.read(0, target, 0, SIZE, End.ANY, region.address(), region.remoteKey(), Post.SIGNALLED));
        near.pair.flush();
    }

    private boolean readNow(MemoryRegion region) {
        return near.frames().readRemote(target, 0, SIZE, region.address(), region.remoteKey());
    }

    private static Path create(Path directory, String mode) throws IOException {
        Path file = Files.write(directory.resolve("values"), End.filled(SIZE, 7).toArray(JAVA_BYTE));
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
    }

    private static MemorySegment map(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return channel.map(FileChannel.MapMode.READ_ONLY, 0, SIZE, Arena.ofAuto());
        }
    }
}
