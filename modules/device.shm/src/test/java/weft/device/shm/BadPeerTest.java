package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.ConnectionId;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;
import weft.device.internal.KeyedMemory;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingLayout;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.system.PortNames;
import weft.device.shm.system.SocketNames;
import weft.linux.Linux;
import weft.linux.SharedMemory;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/** A peer that breaks the rules loses its own connection, and the one beside it goes on. */
class BadPeerTest extends TwoNodes {
    private final List<Integer> sockets = new ArrayList<>();
    private final UnixMessage buffer = new UnixMessage(Arena.ofAuto(), 2 * ShmMessage.LONGEST);

    @AfterEach
    void theGoodConnectionStillWorks() {
        sockets.forEach(Linux::close);
        MemorySegment target = End.filled(8, 0);
        far.receive(target);
        near.send(End.filled(8, 6));
        pollUntil(() -> far.received == 1);
        assertEquals(6, target.get(JAVA_BYTE, 7));
        assertTrue(server.requests.isEmpty());
    }

    @Test
    void nonsenseInsteadOfAGreeting() throws IOException {
        byte[] valid = request().encode();
        byte[] newer = valid.clone();
        newer[4]++;
        List<byte[]> greetings = new ArrayList<>(List.of(
                valid, newer, new byte[ShmMessage.LONGEST + 1], new ShmMessage(ShmMessage.Type.ACCEPT).encode()));
        for (int length = 1; length < valid.length; length++) {
            greetings.add(Arrays.copyOf(valid, length));
        }
        for (byte[] greeting : greetings) {
            int socket = dial(server.port());
            sendBytes(socket, greeting);
            awaitHangUp(socket);
        }
    }

    @Test
    void memoryThatCouldShrinkOrIsShort(@TempDir Path directory) throws IOException {
        Path plain = Files.write(directory.resolve("unsealed"), new byte[ShmChannel.BYTES]);
        for (int file : new int[] {Linux.tryLock(plain), SharedMemory.create("short", ShmChannel.BYTES - 1)}) {
            ShmMessage greeting = request();
            greeting.addFile(file);
            awaitHangUp(greet(greeting));
        }
        ShmMessage greeting = request();
        greeting.addFile(ShmChannel.createFile());
        greeting.addGrant(
                new PeerMapping.Grant(0, 1, KeyedMemory.WRITE, 4096, 8192), SharedMemory.create("short", 4096));
        awaitHangUp(greet(greeting));
    }

    @Test
    void aRegionWithAnIndexOutsideTheTable() throws IOException {
        for (int index : new int[] {-1, ShmChannel.GRANTS}) {
            ShmMessage greeting = request();
            greeting.addFile(ShmChannel.createFile());
            greeting.addGrant(
                    new PeerMapping.Grant(index, 1, KeyedMemory.WRITE, 4096, 4096), SharedMemory.create("test", 4096));
            awaitHangUp(greet(greeting));
        }
    }

    @Test
    void emptyRegionsCannotFillTheAddressSpace() throws Exception {
        List<ConnectionId> requests = new ArrayList<>();
        for (int caller = 0; caller < 8; caller++) {
            ShmMessage greeting = request();
            greeting.addFile(ShmChannel.createFile());
            for (int index = 0; index < 10; index++) {
                greeting.addGrant(
                        new PeerMapping.Grant(index, 1, KeyedMemory.WRITE, 4096, PeerMapping.LARGEST),
                        SharedMemory.create("vast", PeerMapping.LARGEST));
            }
            greet(greeting);
            requests.add(Node.next(server.requests));
        }
        long mapped = mappings("memfd:vast").size() * PeerMapping.LARGEST;
        requests.forEach(ConnectionId::close);
        assertTrue(mapped > 0 && mapped <= 1L << 44, mapped + " bytes were mapped");
        assertEquals(List.of(), mappings("memfd:vast"));
    }

    @Test
    void aCallerThatSaysNothingIsDropped() throws Exception {
        try (Node impatient = new Node(Map.of("shm.handshake_time", "20ms"))) {
            awaitHangUp(dial(impatient.port()));
        }
    }

    @Test
    void nonsenseOnAnEstablishedConnection() throws Exception {
        ShmMessage greeting = request();
        greeting.addFile(ShmChannel.createFile());
        int socket = greet(greeting);
        End victim = server.accept();
        sendBytes(socket, new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
        pollUntil(() -> victim.pairError != null);
        assertEquals(Status.PROTOCOL, victim.pairError);
        assertEquals("established", Node.next(victim.events));
        assertEquals("disconnected", Node.next(victim.events));
    }

    @Test
    void scribblesOverSharedMemory() throws Exception {
        Random random = new Random(1);
        Set<Status> breakages = EnumSet.noneOf(Status.class);
        for (int round = 0; round < 150; round++) {
            try (Arena arena = Arena.ofConfined()) {
                ShmMessage greeting = request();
                int file = ShmChannel.createFile();
                MemorySegment shared = SharedMemory.map(file, ShmChannel.BYTES, true, arena);
                shared.set(JAVA_LONG, ShmChannel.SALT, 1);
                greeting.addFile(file);
                greet(greeting);
                try (End victim = server.accept()) {
                    MemorySegment guarded = End.filled(3000, 0);
                    victim.pair.receive(0, guarded, 1000, 1000, End.ANY);
                    victim.pair.receive(0, guarded, 1000, 1000, End.ANY);
                    victim.pair.read(0, guarded, 1000, 1000, End.ANY, 0, 1, Post.SIGNALLED);
                    shared.asSlice(ShmChannel.RINGS).fill((byte) 1);
                    scribble(shared, victim.region, random);
                    for (int i = 0; i < 20; i++) {
                        victim.pair.send(0, guarded, 0, random.nextInt(3000), End.ANY, Post.SIGNALLED, 0);
                        victim.pair.flush();
                        server.queue.poll();
                    }
                    assertEquals(-1, guarded.asSlice(2000).mismatch(End.filled(1000, 0)));
                    if (victim.pairError != null) {
                        breakages.add(victim.pairError);
                    }
                }
            }
        }
        assertTrue(breakages.containsAll(Set.of(Status.PROTOCOL, Status.REMOTE_ACCESS)), breakages::toString);
    }

    /** Random bytes would never pass for an entry, so these have the right stamps and often nearly right fields. */
    private static void scribble(MemorySegment shared, MemoryRegion region, Random random) {
        int[] lengths = {0, 8, 480, 481, 1000, 1001, 2001, 65536, 65537, End.REGION, (1 << 24) - 1, -1};
        for (int lane : new int[] {0, 2}) {
            for (int slot = random.nextInt(4) == 0 ? RingLayout.SLOTS : 0; slot < RingLayout.SLOTS; slot++) {
                long entry = ShmChannel.RINGS + (long) lane * RingLayout.BYTES + RingLayout.slotOffset(slot);
                int piece = lengths[random.nextInt(lengths.length)];
                int length = random.nextInt(3) > 0 ? piece : lengths[random.nextInt(lengths.length)];
                int control = random.nextInt(3) == 0 ? RingEntry.SEND : random.nextInt(256);
                long offset = random.nextBoolean() ? 0 : End.REGION - random.nextInt(16);
                shared.set(JAVA_LONG, entry + RingEntry.STAMP, 1L + slot);
                shared.set(JAVA_LONG, entry + RingEntry.SHAPE, RingEntry.shape(control, piece, length));
                shared.set(JAVA_LONG, entry + RingEntry.KEY, region.remoteKey());
                shared.set(JAVA_LONG, entry + RingEntry.ADDRESS, region.address() + offset);
            }
        }
        for (int i = random.nextInt(200); i > 0; i--) {
            shared.set(JAVA_INT, 4L * random.nextInt(ShmChannel.RINGS / 4), random.nextInt());
        }
    }

    private static ShmMessage request() {
        ShmMessage request = new ShmMessage(ShmMessage.Type.REQUEST);
        request.host = Node.LOOPBACK.getAddress();
        return request;
    }

    private int dial(int port) throws IOException {
        int socket = UnixSockets.open(UnixSockets.Type.PACKETS);
        sockets.add(socket);
        assertEquals(
                0,
                UnixSockets.connect(socket, new SocketNames(null, false).resolve(PortNames.name(Node.LOOPBACK, port))));
        return socket;
    }

    private int greet(ShmMessage greeting) throws IOException {
        int socket = dial(server.port());
        assertEquals(0, greeting.send(socket, null));
        greeting.closeFiles();
        return socket;
    }

    private void sendBytes(int socket, byte[] bytes) throws IOException {
        buffer.data().copyFrom(MemorySegment.ofArray(bytes));
        assertEquals(bytes.length, buffer.send(socket, null, bytes.length));
    }

    private void awaitHangUp(int socket) {
        pollUntil(() -> buffer.receive(socket) == 0);
    }
}
