package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weft.device.ControlDatagrams;
import weft.device.Host;
import weft.device.Settings;
import weft.device.sim.Personality;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionInfo;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

class DatagramTest {
    private static final EndpointOptions DATAGRAM = EndpointOptions.of(EndpointKind.DATAGRAM);
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final HexFormat HEX = HexFormat.of();
    private static final MemorySegment HI = MemorySegment.ofArray(new byte[] {'h', 'i'});

    private static DatagramEndpoint bind(Fabric fabric, CompletionQueue queue, String host) throws FabricException {
        return fabric.connections().bind(new Address("rsocket", null, host, 7471), queue, DATAGRAM);
    }

    private static List<String> states(Fabric fabric) {
        return fabric.connections().list().stream().map(ConnectionInfo::state).toList();
    }

    @Test
    void peersMoveToTheirQueuePairsAndFollowARestart() throws IOException {
        try (Scene scene = new Scene(1, Personality.INFINIBAND)) {
            Fabric client = scene.open(scene.clientMachine);
            Fabric server = scene.open(scene.serverMachine);
            CompletionQueue queue = server.createQueue(8);
            DatagramEndpoint near = bind(client, client.createQueue(8), "10.0.0.2");
            DatagramEndpoint far = bind(server, queue, "10.0.0.1");
            DatagramEndpoint.Peer peer = near.resolve(Scene.SERVER, SECOND);
            peer.awaitResolved();
            far.close();
            far = bind(server, queue, "10.0.0.1");
            DatagramEndpoint.Peer back = far.resolve(near.localAddress(), SECOND);
            back.awaitResolved();

            List<String> trace = new ArrayList<>();
            scene.simulation.trace(trace::add);
            far.receive(MemorySegment.ofArray(new byte[2]), 0, 2, 0);
            near.send(peer, HI, 0, 2, 0);
            Completions batch = Completions.withCapacity(1);
            assertThat(queue.await(batch, SECOND.toNanos())).isOne();
            assertThat(batch.source(0)).isEqualTo(back.id());
            assertThat(trace).isNotEmpty().noneMatch(line -> line.contains("UDP"));
            assertThat(states(client)).containsExactly("LISTEN", "RESOLVED");
        }
    }

    @Test
    void aPeerWithLibrdmacmsHeadersIsServedOverUdp() throws IOException {
        try (Scene scene = new Scene(1, Personality.INFINIBAND);
                Host host = scene.clientMachine.device().openHost(Settings.of(Map.of()))) {
            List<String> heard = new ArrayList<>();
            ControlDatagrams[] stock = new ControlDatagrams[1];
            stock[0] = host.bind(new InetSocketAddress(9), () -> heard.add(next(stock[0])));
            Fabric server = scene.open(scene.serverMachine);
            CompletionQueue queue = server.createQueue(8);
            DatagramEndpoint endpoint = bind(server, queue, "10.0.0.1");
            byte[] arrived = new byte[2];
            endpoint.receive(MemorySegment.ofArray(arrived), 0, 2, 0);
            for (String datagram : List.of(
                    "",
                    "5555555404001000000000110a000002",
                    "5555555504011000000000110a000002",
                    "5555555506001c00000000110a000002",
                    "5555555504001000000000110a0000026f6b")) {
                stock[0].send(
                        ByteBuffer.wrap(HEX.parseHex(datagram)),
                        new InetSocketAddress(scene.serverMachine.address(), 7471));
            }
            scene.settle();

            Completions batch = Completions.withCapacity(1);
            assertThat(queue.poll(batch)).isOne();
            assertThat(arrived).containsExactly('o', 'k');
            assertThat(server.counters()).containsEntry("datagrams_malformed", 4L);
            assertThat(heard).singleElement().asString().matches("555555550407100000......0a000001");

            endpoint.send(endpoint.peer(batch.source(0)), HI, 0, 2, 0);
            scene.settle();
            assertThat(heard.getLast()).matches("555555550400100000......0a0000016869");
            assertThat(states(server)).containsExactly("LISTEN", "OVER_UDP");
            stock[0].close();
        }
    }

    private static String next(ControlDatagrams socket) {
        ByteBuffer bytes = ByteBuffer.allocate(256);
        try {
            socket.receive(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return HEX.formatHex(bytes.array(), 0, bytes.position());
    }
}
