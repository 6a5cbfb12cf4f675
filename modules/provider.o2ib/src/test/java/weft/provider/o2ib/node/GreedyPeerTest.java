package weft.provider.o2ib.node;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.o2ib.World.SECOND;

import java.io.IOException;
import java.nio.ByteOrder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.device.Adapter;
import weft.device.Device;
import weft.fabric.Address;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.connection.ScriptedPair;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.o2ib.wire.Composer;
import weft.provider.o2ib.wire.ConnectMessage;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.PingInfo;

/** What peers can make a node hold without its program's consent. */
class GreedyPeerTest {
    private final World world = new World(1);

    @AfterEach
    void close() {
        world.close();
    }

    @Test
    void peersThatTakeNoAnswersShareOneAllowance() throws IOException {
        Program server = world.start("10.0.0.2");
        LocalNode node = (LocalNode) server.node(987);

        Hoarder first = new Hoarder(server, node, 1);
        first.ask(LNetDispatcher.SHARED_TRANSFERS);
        assertThat(server.connections()).hasSize(1);
        new Hoarder(server, node, 2).ask(4 * LNetDispatcher.OWN_TRANSFERS);
        assertThat(server.connections())
                .as("after a second one has asked too much")
                .hasSize(1);
        new Hoarder(server, node, 3).ask(LNetDispatcher.OWN_TRANSFERS);
        assertThat(server.connections()).as("with a modest one").hasSize(2);

        first.ask(4 * LNetDispatcher.OWN_TRANSFERS);
        assertThat(server.connections()).as("after the first has gone on").hasSize(1);
        new Hoarder(server, node, 4).ask(4 * LNetDispatcher.OWN_TRANSFERS);
        assertThat(server.connections()).as("once the allowance is free again").hasSize(2);
    }

    @Test
    void anEndpointListenerKeepsOnlyItsLatestPingers() throws IOException {
        Program server = world.start("10.0.0.2");
        Program client = world.start("10.0.0.1", "peer_credits=1");
        Address listener = server.fabric
                .connections()
                .listen(server.at(5000), World.MESSAGES)
                .address();
        LNetPeer earliest = client.node(2000).peer(listener);
        earliest.ping(SECOND);

        for (int i = 1; i <= LocalNode.MOST_PINGERS; i++) {
            client.node(2000 + i).peer(listener).ping(SECOND);
        }
        world.simulation.runFor(SECOND);

        assertThat(server.connections()).hasSize(LocalNode.MOST_PINGERS);
        assertThat(earliest.ping(SECOND)).isNotEmpty();
    }

    /** Pings, and never returns a credit. */
    private static final class Hoarder {
        private final ScriptedPair pair = new ScriptedPair();
        private final LocalNode node;
        private final byte[] ping;

        Hoarder(Program server, LocalNode node, int number) throws IOException {
            this.node = node;
            ConnectionParams terms =
                    new ConnectionParams(O2ibWire.VERSION_2, 16, 1, node.nid() + number, 1, node.nid(), node.stamp);
            Composer composer = new Composer(terms);
            ping = composer.immediate(0, composer.get(0).get(PingInfo.PORTAL, PingInfo.MATCH_BITS, 0, 8), new byte[0]);
            Device device = node.devices.getFirst();
            Adapter adapter = device.adapter(server.machine.address());
            byte[] request = new ConnectMessage(MessageType.CONNREQ, terms).encode(ByteOrder.LITTLE_ENDIAN, false);
            node.onRequest(device, pair.identifier(adapter, request));
        }

        void ask(int times) {
            for (int i = 0; i < times && !pair.closed; i++) {
                node.env.locked(() -> {
                    pair.complete();
                    pair.deliver(ping);
                });
            }
        }
    }
}
