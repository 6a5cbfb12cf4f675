package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weft.device.ConnectionListener;
import weft.device.DatagramPair;
import weft.device.Status;

/** What connections hold, and that they give it back. */
class ResourcesTest extends TwoNodes {
    @Test
    void aConnectionHoldsOneDescriptorAndThreeMappingsOnEachSide() throws Exception {
        int descriptors = descriptors();
        int mappings = mappings("memfd:weft-").size();
        List<End> ends = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            ends.addAll(List.of(client.connect(server)));
        }
        assertEquals(descriptors + ends.size(), descriptors());
        assertEquals(mappings + 3 * ends.size(), mappings("memfd:weft-").size());
        for (End end : ends) {
            end.close();
        }
        assertEquals(descriptors, descriptors());
        pollUntil(() -> mappings("memfd:weft-").size() == mappings);
    }

    @Test
    void connectionsThatNeverCameAboutLeaveNothing() throws Exception {
        int descriptors = descriptors();
        try (Node caller = new Node()) {
            End rejected = caller.request(server.port());
            Node.next(server.requests).reject(new byte[0]);
            assertEquals("rejected", Node.next(rejected.events));
            caller.request(server.port()).close();
            Node.next(server.requests).close();
            ConnectionListener gone = server.listen("127.0.0.1", 0);
            gone.close();
            assertTrue(
                    Node.next(caller.request(gone.address().getPort()).events).startsWith("NO_LISTENER"));
        }
        assertEquals(descriptors, descriptors());
    }

    @Test
    void postsToAPairThatNeverConnectsFailInTime() throws Exception {
        try (Node node = new Node(Map.of("shm.handshake_time", "20ms"))) {
            // Which of two pairs calls depends on their order.
            for (int first = 0; first < 2; first++) {
                End[] ends = {node.own(new End(node)), node.own(new End(node))};
                for (End end : ends) {
                    end.pair = node.domain.createReliablePair(end.config());
                }
                End sender = ends[first];
                sender.pair.connect(ends[1 - first].pair.address(), Node.PATH);
                sender.send(End.filled(8, 0));
                node.sleepUntil(() -> !sender.failures.isEmpty(), false);
                assertEquals(List.of(Status.PEER_GONE), sender.failures);
            }
        }
    }

    @Test
    void aDatagramPairNeedsNoDescriptorForEachPeer() throws Exception {
        End hub = new End(server);
        DatagramPair hubPair = server.own(server.domain.createDatagramPair(hub.config(), 1));
        End spokes = new End(client);
        List<DatagramPair> pairs = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            pairs.add(client.own(client.domain.createDatagramPair(spokes.config(), 1)));
        }
        int descriptors = descriptors();
        MemorySegment buffer = End.filled(100, 0);
        for (int round = 1; round <= 2; round++) {
            for (DatagramPair spoke : pairs) {
                spoke.receive(0, buffer, 0, 100, End.ANY);
                hubPair.receive(0, buffer, 0, 100, End.ANY);
                spoke.send(0, buffer, 0, 8, End.ANY, client.own(spoke.route(hubPair.address())), 0);
                hubPair.send(0, buffer, 0, 8, End.ANY, server.own(hubPair.route(spoke.address())), 0);
                spoke.flush();
                hubPair.flush();
            }
            int expected = round * pairs.size();
            pollUntil(() -> hub.received == expected && spokes.received == expected);
        }
        pollUntil(() -> descriptors() == descriptors);
    }

    @Test
    void closingTheLastRouteDeliversWhatWasSentAndFreesTheChannel() throws Exception {
        End receiver = new End(server);
        DatagramPair to = server.own(server.domain.createDatagramPair(receiver.config(), 1));
        DatagramPair from = client.own(client.domain.createDatagramPair(new End(client).config(), 1));
        int mappings = mappings("weft-channel").size();
        for (int i = 0; i < 50; i++) {
            to.receive(0, End.filled(100, 0), 0, 100, End.ANY);
            try (DatagramPair.Route route = from.route(to.address())) {
                from.send(0, End.filled(8, 0), 0, 8, End.ANY, route, 0);
                from.flush();
            }
        }
        pollUntil(() -> receiver.received == 50 && mappings("weft-channel").size() == mappings);
    }
}
