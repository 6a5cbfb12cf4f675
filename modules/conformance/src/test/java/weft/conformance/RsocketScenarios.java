package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import weft.conformance.internal.Bytes;
import weft.device.Access;
import weft.device.sim.Machine;
import weft.fabric.ByteStream;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.Region;

/** Seeded workloads for what only rsocket has. */
final class RsocketScenarios {
    private static final long PATIENCE = Duration.ofSeconds(30).toNanos();
    private static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);

    private RsocketScenarios() {}

    private record End(Machine machine, Fabric fabric, Endpoint endpoint) {
        ByteStream stream() {
            return endpoint.stream();
        }

        void tell(End other) throws FabricException {
            MemorySegment one = Bytes.zeros(1);
            assertThat(stream().await(ByteStream.WRITABLE, PATIENCE)).isEqualTo(ByteStream.WRITABLE);
            assertThat(stream().write(one, 0, 1)).isEqualTo(1);
            other.stream().await(ByteStream.READABLE, PATIENCE);
            assertThat(other.stream().read(one, 0, 1)).isEqualTo(1);
        }
    }

    /** Two connected ends, in either order. */
    private static List<End> connect(Trial trial, Map<String, String> settings) throws IOException {
        Machine serverMachine = trial.addMachine();
        Machine clientMachine = trial.addMachine();
        Fabric server = trial.open(serverMachine, settings);
        Fabric client = trial.open(clientMachine, settings);
        Listener listener = server.connections().listen(trial.anyPort(serverMachine), STREAM);
        Endpoint near = client.connections().connect(listener.address(), client.createQueue(1), STREAM);
        Endpoint far = listener.await(STREAM.timeout()).accept(server.createQueue(1));
        near.awaitConnected();
        far.awaitConnected();
        List<End> ends = List.of(new End(clientMachine, client, near), new End(serverMachine, server, far));
        return trial.random().nextBoolean() ? ends : ends.reversed();
    }

    /** Also when a direction has been shut, as by a client that has sent its request and waits for the answer. */
    static void keepaliveNoticesACrash(Trial trial) throws IOException {
        List<End> ends =
                connect(trial, Map.of("rsocket.keepalive", trial.random().nextInt(100, 3000) + "ms"));
        ByteStream survivor = ends.getFirst().stream();
        switch (trial.random().nextInt(4)) {
            case 0 -> survivor.shutdownOutput();
            case 1 -> survivor.shutdownInput();
            case 2 -> ends.getLast().stream().shutdownOutput();
            default -> ends.getFirst().tell(ends.getLast());
        }
        trial.simulation().runFor(Duration.ofMillis(trial.random().nextInt(5000)));
        assertThat(survivor.readiness() & ByteStream.HANG_UP)
                .as("hung up while the peer lived")
                .isZero();
        ends.getLast().machine().crash();
        assertThat(survivor.await(ByteStream.ERROR, PATIENCE) & ByteStream.ERROR)
                .as("noticed the crash")
                .isNotZero();
        assertThat(ends.getFirst().endpoint().failure().reason()).isEqualTo(Reason.CONNECTION_LOST);
    }

    /** With enough mappings that credits would run out if they were not returned. */
    static void mappedWritesLandBeforeLaterBytes(Trial trial) throws IOException {
        List<End> ends = connect(trial, Map.of("rsocket.iomap_size", "1"));
        End writer = ends.getFirst();
        End target = ends.getLast();
        for (int round = trial.random().nextInt(1, 40); round > 0; round--) {
            int size = trial.random().nextInt(1, 2 << trial.random().nextInt(15));
            long offset = trial.random().nextLong(1L << 40);
            try (Region region = target.fabric().allocate(size, Access.REMOTE_WRITE)) {
                target.endpoint().mappedWrites().map(region, offset);
                target.tell(writer);
                MemorySegment source = Bytes.of(size, round);
                for (int done = 0; done < size; ) {
                    assertThat(writer.stream().await(ByteStream.WRITABLE, PATIENCE))
                            .isEqualTo(ByteStream.WRITABLE);
                    done += writer.endpoint().mappedWrites().write(source, done, size - done, offset + done);
                }
                writer.tell(target);
                Bytes.check(region.segment(), round);
                target.endpoint().mappedWrites().unmap(offset);
            }
        }
    }
}
