package weft.provider.mpxy.daemon;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.spi.FabricContext;
import weft.provider.mpxy.MpxyProvider;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;
import weft.provider.mpxy.wire.MixStatus;

/** What a client may hold and name, and how its posts are cut and shared. */
class ClientsTest {
    @Test
    void eachChannelOfEachClientHasAnAlignedBufferOfItsOwn() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            scene.clients(64);
            List<MemorySegment> parts = scene.daemon.clients().stream()
                    .flatMap(client -> Stream.of(client.operations.memory, client.events.memory))
                    .sorted(Comparator.comparingLong(MemorySegment::address))
                    .toList();
            assertThat(parts).hasSize(128);
            long end = 0;
            for (MemorySegment part : parts) {
                assertThat(part.address() % 64).isZero();
                assertThat(part.address()).isGreaterThanOrEqualTo(end);
                assertThat(part.byteSize()).isGreaterThanOrEqualTo(448 + 256);
                end = part.address() + part.byteSize();
            }
        }
    }

    @Test
    void aClientCanNameOnlyItsOwnObjects() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            RawClient owner = scene.client();
            RawClient other = scene.client();
            var pair = owner.createPair();
            int region = owner.allocate(64).id();
            int port = owner.listen(0);
            for (ByteBuffer request : List.of(
                    Mix.request(MixOp.MR_FREE, region),
                    Mix.request(MixOp.QP_FREE, pair.id()),
                    Mix.request(MixOp.CQ_FREE, 1),
                    Mix.request(MixOp.LISTEN_FREE, port),
                    Mix.request(MixOp.MR_CREATE, other.port()).putInt(20, region))) {
                assertThat(other.call(request).get(Mix.STATUS_AT)).isEqualTo((byte) MixStatus.EBADF.code);
            }
            other.channels.write(MixChannel.OPERATION, RawClient.post(MixOp.RECV, other.createPair(), 0, region, 8));
            scene.await(() -> other.ended);
            assertThat(scene.log).singleElement().asString().contains("it has no region " + region);
            assertThat(owner.idOf(Mix.request(MixOp.MR_FREE, region))).isEqualTo(region);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2,65,0,lie outside",
        "2,8,-1,lie outside",
        "2,-1,0,posted -1",
        "9,8,0,opcode 9",
        "2,99999999,0,posted 99999999"
    })
    void aBadPostClosesItsClient(int opcode, int length, long offset, String cause) throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            RawClient client = scene.client();
            RawClient server = scene.client();
            var pair = client.createPair();
            client.connect(pair, server, server.createPair());
            ByteBuffer post =
                    RawClient.post(MixOp.SEND, pair, opcode, client.allocate(64).id(), length);
            client.channels.write(MixChannel.OPERATION, post.putLong(MixRings.OFFSET, offset));
            server.expect(MixOp.CM_DISC);
            assertThat(scene.log).singleElement().asString().contains(cause);
        }
    }

    @Test
    void aRegionCannotBeFreedUnderAPost() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            RawClient client = scene.client();
            var pair = client.createPair();
            int region = client.receive(pair, 64).id();
            scene.simulation.runFor(Duration.ofMillis(1));
            assertThat(client.call(Mix.request(MixOp.MR_FREE, region)).get(Mix.STATUS_AT))
                    .isEqualTo((byte) MixStatus.EAGAIN.code);
            client.idOf(Mix.request(MixOp.QP_FREE, pair.id()));
            assertThat(client.idOf(Mix.request(MixOp.MR_FREE, region))).isEqualTo(region);
        }
    }

    @Test
    void quotasRefuseOneClientAndNameTheOption() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("client_max_memory_mb 1\nclient_max_objects 2\nmax_clients 2")) {
            RawClient client = scene.client();
            int first = client.allocate(1 << 20).id();
            assertThat(Mix.text(client.tryAllocate(1), 8, 400)).contains("client_max_memory_mb 1");
            scene.client().allocate(1 << 20);
            client.idOf(Mix.request(MixOp.MR_FREE, first));
            client.allocate(1);
            client.listen(0);
            assertThat(Mix.text(client.tryAllocate(1), 8, 400)).contains("client_max_objects 2");
            assertThatThrownBy(scene::client).isInstanceOf(EOFException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {MixRings.WRITE, MixRings.READ})
    void aLongTransferIsCutAndDoesNotHoldUpAnotherClient(int opcode) throws IOException {
        int size = 1 << 20;
        try (SimulatedScene scene = new SimulatedScene("buffer_segment_size 1024")) {
            List<RawClient> clients = scene.clients(3);
            RawClient bulk = clients.get(0);
            RawClient small = clients.get(1);
            RawClient server = clients.get(2);
            var bulkPair = bulk.createPair();
            var smallPair = small.createPair();
            var far = server.createPair();
            bulk.connect(bulkPair, server, server.createPair());
            small.connect(smallPair, server, far);
            server.receive(far, 8);
            var local = bulk.allocate(size);
            var remote = server.allocate(size);
            byte[] bytes = new byte[size];
            new Random(1).nextBytes(bytes);
            (opcode == MixRings.WRITE ? local : remote).bytes().copyFrom(MemorySegment.ofArray(bytes));
            DaemonCounter segments = opcode == MixRings.WRITE ? DaemonCounter.MX_WRITE_SEG : DaemonCounter.MX_READ_SEG;

            bulk.channels.write(
                    MixChannel.OPERATION,
                    RawClient.post(MixOp.SEND, bulkPair, opcode, local.id(), size)
                            .putLong(MixRings.REMOTE_ADDRESS, remote.address())
                            .putInt(MixRings.REMOTE_KEY, remote.remoteKey()));
            small.channels.write(MixChannel.OPERATION, RawClient.inlineSend(smallPair, new byte[8]));

            assertThat(server.completion(far)).isEqualTo(MixRings.RECEIVED);
            assertThat(scene.count(segments)).isLessThan(100);
            assertThat(bulk.completion(bulkPair)).isEqualTo(MixRings.SENT);
            assertThat(bulkPair.completions().isReady())
                    .as("a second completion")
                    .isFalse();
            assertThat(scene.count(segments)).isEqualTo(1024);
            assertThat(local.bytes().toArray(JAVA_BYTE))
                    .isEqualTo(bytes)
                    .isEqualTo(remote.bytes().toArray(JAVA_BYTE));
        }
    }

    @Test
    void onlyPayloadsUpToTheLoweredThresholdTravelInline() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("buffer_inline_threshold 4096")) {
            FabricContext context = new FabricContext(List.of(scene.machine.device()), true, SimulatedScene.SETTINGS);
            Fabric fabric = new MpxyProvider().open(context, scene.simulated.connect(), () -> {});
            CompletionQueue queue = fabric.createQueue(8);
            EndpointOptions options = EndpointOptions.of(EndpointKind.MESSAGE);
            Listener listener = fabric.connections().listen(Address.parse("mpxy://10.0.0.1:0"), options);
            Endpoint near = fabric.connections().connect(listener.address(), queue, options);
            listener.await(Duration.ofSeconds(1)).accept(queue);
            near.awaitConnected();
            near.send(MemorySegment.ofArray(new byte[256]), 0, 256, 0);
            near.send(MemorySegment.ofArray(new byte[257]), 0, 257, 0);
            scene.simulation.runFor(Duration.ofMillis(10));
            assertThat(scene.daemon.runtime.counters())
                    .containsEntry("MX_SEND_INLINE", 1L)
                    .containsEntry("MX_SEND", 1L);
        }
    }
}
