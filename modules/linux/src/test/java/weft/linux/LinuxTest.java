package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class LinuxTest {
    @Test
    void memoryPassedOverASocketIsShared() throws IOException {
        String name = "@weft-test-" + UUID.randomUUID();
        int listener = UnixSockets.open(UnixSockets.Type.PACKETS);
        int client = UnixSockets.open(UnixSockets.Type.PACKETS);
        assertEquals(Errno.ECONNREFUSED, UnixSockets.connect(client, name));
        assertTrue(UnixSockets.bind(listener, name));
        assertFalse(UnixSockets.bind(client, name));
        UnixSockets.listen(listener);
        assertEquals(-1, UnixSockets.accept(listener));
        assertEquals(0, UnixSockets.connect(client, name));
        int server = UnixSockets.accept(listener);
        assertEquals(ProcessHandle.current().pid(), UnixSockets.peer(server).processId());
        UnixSockets.identifySenders(server);
        int file = SharedMemory.create("test", 4096);
        try (Arena arena = Arena.ofConfined()) {
            SharedMemory.map(file, 4096, true, arena).set(JAVA_INT, 8, 42);
            UnixMessage message = new UnixMessage(arena, 16);
            assertEquals(-Errno.EAGAIN, message.receive(server));
            assertEquals(5, message.send(client, null, 5, file));
            assertEquals(5, message.receive(server));
            assertEquals(Linux.userId(), message.senderUserId());
            int copy = message.takeDescriptor();
            assertEquals(-1, message.takeDescriptor());
            SharedMemory.verify(copy, 4096);
            assertEquals(42, SharedMemory.map(copy, 4096, false, arena).get(JAVA_INT, 8));
            Linux.close(copy);
            Linux.close(client);
            assertEquals(0, message.receive(server));
            assertEquals(Errno.EPIPE, UnixSockets.sendByte(server, (byte) 1));
        }
        Linux.close(file);
        Linux.close(server);
        Linux.close(listener);
    }

    @Test
    void shortOrForeignFilesAreRefusedAndSealsHold() throws IOException {
        int file = SharedMemory.create("test", 4096);
        int event = EventFd.create();
        assertThrows(IOException.class, () -> SharedMemory.verify(file, 4097));
        assertThrows(IOException.class, () -> SharedMemory.verify(event, 1));
        assertEquals(-Errno.EPERM, Syscall.FTRUNCATE.invoke(file, 0, 0));
        assertTrue(SharedMemory.sealAgainstNewWriters(file));
        var refusal = assertThrows(SystemCallException.class, () -> SharedMemory.mapUnscoped(file, 4096, true));
        assertEquals("mmap: operation not permitted", refusal.getMessage());
        Linux.close(file);
        Linux.close(event);
    }

    @Test
    void theThreadServesDescriptors() throws Exception {
        Semaphore calls = new Semaphore(0);
        int event = EventFd.create();
        EpollThread thread = EpollThread.start("test");
        thread.watch(event, Epoll.READABLE, _ -> calls.release(EventFd.clear(event) ? 1 : 0));
        for (int i = 0; i < 200; i++) {
            EventFd.signal(event);
            assertTrue(calls.tryAcquire(1, 10, SECONDS));
        }
        thread.forget(event);
        thread.close();
        Linux.close(event);
    }

    @Test
    void aFutexSleepsUntilWoken() throws InterruptedException {
        MemorySegment word = Arena.global().allocate(JAVA_INT);
        Thread sleeper = Thread.ofPlatform().daemon().start(() -> Futex.await(word.address(), 0, SECONDS.toNanos(60)));
        assertFalse(sleeper.join(Duration.ofMillis(100)));
        word.set(JAVA_INT, 0, 1);
        Futex.wake(word.address());
        assertTrue(sleeper.join(Duration.ofSeconds(10)));
    }

    @Test
    void aLockHasOneHolder(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("lock");
        int first = Linux.tryLock(file);
        assertEquals(-1, Linux.tryLock(file));
        Linux.close(first);
        int second = Linux.tryLock(file);
        assertTrue(second >= 0);
        Linux.close(second);
    }
}
