package weft.provider.o2ib.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.Device;
import weft.fabric.Address;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Pair;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.connection.TransferListener;
import weft.provider.o2ib.handshake.ActiveConnect;
import weft.provider.o2ib.handshake.Negotiation;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.Vectors;
import weft.provider.support.FabricCore;
import weft.provider.support.common.AddressResolver;
import weft.provider.support.link.ProtocolContext;

/** A peer that speaks o2iblnd well and the endpoints' framing badly costs its own connection, and no other. */
class FramingTest {
    private static final int LENGTH = 100;

    @ParameterizedTest
    @CsvSource(textBlock = """
            41, 1, 100, 200, 100, no part of an endpoint
            40, 4, 100, 200, 100, unknown match bits
            40, 3, 100, 200, 100, refusal that is not an empty
            40, 2, 0,   0,   0,   end inside a message
            40, 1, 99,  200, 100, does not fit
            40, 1, 100, 201, 100, does not fit
            40, 1, 100, 200, 101, does not fit
            40, 1, 100, 200, 0,   does not fit
            """)
    void aBadSecondPieceIsRefused(int portal, int meaning, int offset, long total, int length, String complaint)
            throws IOException {
        try (World world = new World(2)) {
            Program client = world.start("10.0.0.1");
            Program server = world.start("10.0.0.2");
            Pair bystander = client.connect(server, World.MESSAGES);
            Listener listener = server.fabric.connections().listen(server.at(987), World.MESSAGES);
            ProtocolContext fabric = ((FabricCore) client.fabric).context();
            O2ibEnvironment env = new O2ibEnvironment(
                    fabric.host(),
                    fabric.counters(),
                    fabric.regions(),
                    fabric.queues().own(client.queue),
                    O2ibTunables.of(fabric.settings(), ByteOrder.LITTLE_ENDIAN),
                    () -> {});
            ActiveConnect dialer = dial(env, fabric.addresses(), listener.address());
            Endpoint victim = listener.await(World.SECOND).accept(server.queue);
            victim.receive(World.segment(2 * LENGTH, 0), 0, 2 * LENGTH, 0);
            victim.awaitConnected();
            world.simulation.runFor(World.SECOND);
            O2ibConnection connection = dialer.poll();

            send(
                    env,
                    connection,
                    new LNetHeader().put(EndpointFraming.PORTAL, EndpointFraming.DATA, 0, 2 * LENGTH, LENGTH));
            send(env, connection, new LNetHeader().put(portal, meaning, offset, total, length));

            assertThat(server.next().reason()).isEqualTo(Reason.PROTOCOL);
            assertThat(victim.failure()).hasMessageContaining(complaint);
            assertThat(bystander.far().state()).isEqualTo(EndpointState.CONNECTED);
            env.locked(connection::discard);
        }
    }

    private static ActiveConnect dial(O2ibEnvironment env, AddressResolver addresses, Address address)
            throws FabricException {
        InetSocketAddress remote = addresses.lookUp(address);
        long nid = Nid.of(Nid.MESSAGE_NETWORK, remote.getAddress());
        Device device = addresses.devicesFor(address).getFirst();
        Negotiation negotiation = new Negotiation(env.tunables(), 1, nid);
        return new ActiveConnect(
                env, device, remote, negotiation, _ -> Vectors.A, O2ibConnection.TimeoutMode.PER_OPERATION);
    }

    private static void send(O2ibEnvironment env, O2ibConnection connection, LNetHeader envelope) throws IOException {
        env.queue().enter();
        try {
            connection.send(envelope, World.segment(2 * LENGTH, 0), 0, TransferListener.IGNORED, 0);
            connection.push();
        } finally {
            env.queue().exit();
        }
    }
}
