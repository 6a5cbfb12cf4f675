package weft.provider.o2ib.node;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.provider.o2ib.World;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.o2ib.wire.Nid;

/** The conformance suite knows only endpoints, so this takes LNet to the real devices. */
class LNetOnDevicesTest {
    private static final int LONGEST = 1 << 20;
    private static final long PATIENCE_NANOS = 30_000_000_000L;

    private final Completions batch = Completions.withCapacity(1);
    private Fabric fabric;
    private CompletionQueue queue;

    static Stream<String> addresses() {
        String adapter = System.getenv("RDMA_ADDRESS");
        return adapter != null
                ? Stream.of("o2ib+verbs://" + adapter + ":0")
                : Stream.of("o2ib+shm://127.0.0.1:0", "o2ib+tcp://127.0.0.1:0");
    }

    private LNetPeer open(String text) throws FabricException {
        Address address = Address.parse(text);
        fabric = Fabric.open(address);
        queue = fabric.createQueue(2);
        LNet lnet = fabric.extension(LNet.class).orElseThrow();
        LNetNode target = lnet.start(address, queue);
        target.openWindow(9, 1, 0, World.segment(LONGEST, 0), Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE), 0);
        return lnet.start(address, queue).peer(target.address());
    }

    @AfterEach
    void close() {
        fabric.close();
    }

    @ParameterizedTest
    @MethodSource("addresses")
    void whatIsPutCanBeGot(String address) throws FabricException {
        LNetPeer peer = open(address);
        MemorySegment direct = fabric.allocate(LONGEST, Access.REMOTE_WRITE).segment();

        assertThat(peer.ping(Duration.ofNanos(PATIENCE_NANOS))).last().isEqualTo(Nid.text(peer.nid()));
        for (int length : new int[] {1, 3976, 3977, LONGEST}) {
            for (MemorySegment copy : List.of(direct.asSlice(0, length), World.segment(length, -1))) {
                MemorySegment source = World.segment(length, copy.address() + length);
                putAndGet(peer, source, copy, length);
                assertThat(copy.mismatch(source)).isEqualTo(-1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 8192})
    void putsAndGetsAllocateNothing(int length) throws FabricException {
        LNetPeer peer = open("o2ib+shm://127.0.0.1:0");
        MemorySegment buffer = fabric.allocate(length).segment();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        long allocated = 1;
        for (int round = 0; round < 200 && allocated > 0; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 500; i++) {
                putAndGet(peer, buffer, buffer, length);
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }

        assertThat(allocated)
                .as("bytes in the last round, once the pools are full")
                .isZero();
    }

    private void putAndGet(LNetPeer peer, MemorySegment source, MemorySegment copy, int length) throws FabricException {
        peer.putAcknowledged(9, 1, 0, 0, source, 0, length, 0);
        await(length);
        peer.get(9, 1, 0, copy, 0, length, 0);
        await(length);
    }

    private void await(int length) throws FabricException {
        queue.await(batch, PATIENCE_NANOS);
        if (batch.kind(0) == CompletionKind.FAILED) {
            throw batch.failure(0);
        }
        if (batch.length(0) != length) {
            throw new AssertionError(batch.length(0) + " bytes in place of " + length);
        }
    }
}
