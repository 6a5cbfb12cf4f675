package weft.provider.o2ib.handshake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.wire.Composer.patched;
import static weft.provider.o2ib.wire.O2ibWire.VERSION_1;
import static weft.provider.o2ib.wire.O2ibWire.VERSION_2;
import static weft.provider.o2ib.wire.Vectors.A;
import static weft.provider.o2ib.wire.Vectors.B;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.Limits;
import weft.device.Settings;
import weft.fabric.ConnectionInfo;
import weft.fabric.FabricException;
import weft.provider.o2ib.World;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.connection.ScriptedPair;
import weft.provider.o2ib.connection.Stubs;
import weft.provider.o2ib.node.LocalNode;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.o2ib.wire.RejectMessage.Cause;
import weft.provider.o2ib.wire.Vectors;
import weft.provider.support.FabricCore;

/** The listener's table of rejections, and the connector's reactions. */
class HandshakeTest {
    private static final Limits ADAPTER = new Limits(1024, 0, 1 << 30, 4096, 0, 56, 148, false, false, false);
    private static final int DEEPEST = 255;
    private static final O2ibTunables TUNING = O2ibTunables.of(Settings.of(Map.of()), ByteOrder.LITTLE_ENDIAN);

    private final List<RejectMessage> rejections = new ArrayList<>();
    private final Negotiation negotiation = new Negotiation(TUNING, 0x1111, B);

    private ConnectionId request(byte[] data) {
        return Stubs.of(ConnectionId.class, (method, arguments) -> switch (method) {
            case "requestData" -> data;
            case "adapter" -> Stubs.of(Adapter.class, (name, _) -> name.equals("limits") ? ADAPTER : false);
            case "reject" -> rejections.add(RejectMessage.decode((byte[]) arguments[0]));
            default -> throw new AssertionError("the request was not rejected");
        });
    }

    private ConnectionParams screen(byte[] data) {
        return new PassiveConnect(request(data), TUNING, 0x2222).screen(nid -> nid == B);
    }

    @Test
    void aGoodRequestGetsItsOwnTermsWhetherOrNotItKnowsTheStamp() {
        assertThat(screen(Vectors.CONNREQ)).isEqualTo(Vectors.FROM_A.mirrored());
        assertThat(screen(patched(Vectors.CONNREQ, 40, 0x2222))).isEqualTo(Vectors.FROM_A.mirrored());
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            0x12, 0,  0x45726963, FATAL,      0x12
            0x12, 4,  0x00c00013, FATAL,      0x12
            0x12, 8,  57,         FATAL,      0x12
            0x12, 12, 1,          FATAL,      0x12
            0x11, 32, 0x0a000003, FATAL,      0x12
            0x11, 40, 0x2221,     STALE,      0x12
            0x11, 4,  0x00c10011, FATAL,      0x11
            0x12, 48, 0x01010011, QUEUE_SIZE, 0x12
            0x11, 48, 0x01000009, FATAL,      0x11
            0x12, 48, 0x01020008, RDMA_FRAGS, 0x12
            0x11, 48, 0x01020008, FATAL,      0x11
            0x12, 48, 0x01010000, FATAL,      0x12
            0x11, 48, 0x01000002, FATAL,      0x11
            0x12, 48, 0x00000008, FATAL,      0x12
            0x12, 52, 4097,       FATAL,      0x12
            """)
    void aBadRequestIsRejected(int version, int offset, int value, Cause why, int answerVersion) {
        assertThat(screen(patched(patched(Vectors.CONNREQ, 4, 0xc00000 | version), offset, value)))
                .isNull();

        assertThat(rejections)
                .containsExactly(
                        answerVersion == VERSION_2
                                ? rejection(why, 16, 257)
                                : new RejectMessage(VERSION_1, why, 0, 0, 0));
    }

    @Test
    void theLoserOfTwentyRacesInARowIsLetIn() throws IOException {
        try (World world = new World(1)) {
            world.simulation.addMachine("10.0.0.1");
            World.Program high = world.start("10.0.0.2");
            LocalNode node = (LocalNode) high.node(987);
            Device device = ((FabricCore) high.fabric)
                    .context()
                    .addresses()
                    .devicesFor(high.at(987))
                    .getFirst();
            node.peer(A).put(9, 0, 0, 0, MemorySegment.NULL, 0, 0, 0); // It dials until time passes.
            for (int i = 0; i < 20; i++) {
                node.onRequest(device, request(Vectors.CONNREQ));
            }
            assertThat(rejections).hasSize(20).extracting(RejectMessage::cause).containsOnly(Cause.CONN_RACE);

            Adapter adapter = device.adapter(high.machine.address());
            ConnectionId real = new ScriptedPair().identifier(adapter, Vectors.CONNREQ);
            node.onRequest(device, real);

            assertThat(high.fabric.connections().list())
                    .extracting(ConnectionInfo::direction)
                    .contains(ConnectionInfo.Direction.INCOMING);
        }
    }

    private static RejectMessage rejection(Cause why, int depth, int fragments) {
        return new RejectMessage(VERSION_2, why, 0x2222, depth, fragments);
    }

    @Test
    void aConnectorGivesWayOnStampDepthAndFragments() throws FabricException {
        assertThat(negotiation.onRejected(rejection(Cause.STALE, 8, 256))).isTrue();
        assertThat(negotiation.onRejected(rejection(Cause.QUEUE_SIZE, 8, 256))).isTrue();
        assertThat(negotiation.onRejected(rejection(Cause.RDMA_FRAGS, 8, 256))).isTrue();
        assertThat(negotiation.onRejected(rejection(Cause.CONN_RACE, 8, 256))).isFalse();

        assertThat(negotiation.offer(A, DEEPEST))
                .isEqualTo(new ConnectionParams(VERSION_2, 8, 256, A, 0x1111, B, 0x2222));
    }

    @Test
    void aConnectorFallsBackToVersion1AndReturnsAfterAnUpgrade() throws FabricException {
        negotiation.onRejected(new RejectMessage(VERSION_1, Cause.FATAL, 0, 0, 0));
        assertThat(negotiation.offer(A, DEEPEST)).isEqualTo(new ConnectionParams(VERSION_1, 8, 256, A, 0x1111, B, -1));

        negotiation.onRejected(rejection(Cause.STALE, 16, 257));
        assertThat(negotiation.offer(A, DEEPEST))
                .isEqualTo(new ConnectionParams(VERSION_2, 16, 257, A, 0x1111, B, 0x2222));
    }

    @ParameterizedTest
    @EnumSource(
            names = {"STALE", "CONN_RACE"},
            mode = EnumSource.Mode.EXCLUDE)
    void aConnectorThatCannotGiveWayFails(Cause why) {
        assertThatThrownBy(() -> negotiation.onRejected(rejection(why, 16, 257)))
                .hasMessage(why.clause);
    }

    @ParameterizedTest
    @CsvSource({
        "4, 0x00c00012",
        "4, 0x00c10011",
        "16, 0",
        "32, 0",
        "40, 0",
        "48, 0x01010009",
        "48, 0x01020008",
        "48, 0x01010000",
        "52, 4097"
    })
    void anAnswerBeyondTheOfferIsRefused(int offset, int value) throws IOException {
        assertThat(Negotiation.agree(Vectors.FROM_A, Vectors.CONNACK)).isEqualTo(Vectors.FROM_A);

        assertThatThrownBy(() -> Negotiation.agree(Vectors.FROM_A, patched(Vectors.CONNACK, offset, value)))
                .isInstanceOf(ProtocolException.class);
    }
}
