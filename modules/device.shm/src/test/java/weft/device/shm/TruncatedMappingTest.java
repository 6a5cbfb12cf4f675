package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import weft.device.Access;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;

/** A file mapping that comes from {@code reinterpret} does not say that it is one, and must not kill the JVM either. */
@EnabledOnOs(OS.LINUX)
class TruncatedMappingTest {
    private static final int SIZE = 20_000;

    @Test
    @Timeout(120)
    void failsOnlyTheOperation(@TempDir File directory) throws Exception {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:-CreateCoredumpOnCrash",
                        "--class-path=" + System.getProperty("java.class.path"),
                        Child.class.getName())
                .directory(directory)
                .redirectErrorStream(true)
                .start();
        try {
            String output = child.inputReader().readAllAsString();
            assertEquals(0, child.waitFor(), output);
        } finally {
            child.destroyForcibly();
        }
    }

    static final class Child {
        private Child() {}

        public static void main(String[] arguments) throws Exception {
            try (Arena arena = Arena.ofShared();
                    FileChannel file = FileChannel.open(
                            Path.of("file"),
                            StandardOpenOption.CREATE,
                            StandardOpenOption.READ,
                            StandardOpenOption.WRITE);
                    Node node = new Node()) {
                long address =
                        file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, arena).address();
                file.truncate(0);
                MemorySegment unscoped = MemorySegment.ofAddress(address).reinterpret(SIZE);
                post(node, unscoped);
                post(node, unscoped.reinterpret(arena, null));
                copyInCompiledCode(unscoped, arena.allocate(SIZE));
            }
        }

        private static void post(Node node, MemorySegment gone) throws Exception {
            MemoryRegion registered = node.own(node.domain.register(gone, EnumSet.allOf(Access.class)));
            MemorySegment sound = node.own(node.domain.allocate(SIZE, EnumSet.noneOf(Access.class)))
                    .segment();
            long address = registered.address();
            int key = registered.remoteKey();
            fails(node, Status.LOCAL_PROTECTION, end -> end.send(gone));
            fails(node, Status.LOCAL_PROTECTION, end -> end.write(0, gone, 0));
            fails(node, Status.LOCAL_PROTECTION, end -> read(end, gone, end.peerAddress, end.peerKey));
            fails(node, Status.REMOTE_ACCESS, end -> end.write(address, key, sound, 0));
            fails(node, Status.REMOTE_ACCESS, end -> read(end, sound, address, key));
            fails(
                    node,
                    Status.REMOTE_ACCESS,
                    end -> end.pair.compareAndSwap(0, sound, 0, End.ANY, address, key, 0, 1, Post.SIGNALLED));
            assertThrows(BadBufferException.class, () -> registered.copyTo(0, sound, 0, SIZE));

            End[] ends = node.connect(node);
            ends[1].receive(gone);
            ends[0].send(sound);
            Node.pollUntil(() -> !ends[1].failures.isEmpty(), node);
            assertEquals(List.of(Status.LOCAL_PROTECTION), ends[1].failures);
        }

        private static void read(End end, MemorySegment target, long address, int key) {
            end.pair.read(0, target, 0, SIZE, End.ANY, address, key, Post.SIGNALLED);
        }

        private static void fails(Node node, Status expected, Consumer<End> operation) throws Exception {
            End end = node.connect(node)[0];
            operation.accept(end);
            end.pair.flush();
            Node.pollUntil(() -> !end.failures.isEmpty(), node);
            assertEquals(List.of(expected), end.failures);
        }

        /** Compiled code runs on after a fault. The rounds meet the interpreter and each compiler in turn. */
        private static void copyInCompiledCode(MemorySegment gone, MemorySegment intact) {
            for (int round = 0; round < 50; round++) {
                assertThrows(BadBufferException.class, () -> BufferAccess.setLong(gone, 0, 1));
                for (int i = 0; i < 10_000; i++) {
                    BufferAccess.setLong(intact, 0, 1);
                }
            }
        }
    }
}
