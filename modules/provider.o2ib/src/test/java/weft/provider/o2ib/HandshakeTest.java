package weft.provider.o2ib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.Composer.patched;
import static weft.provider.o2ib.Vectors.A;
import static weft.provider.o2ib.Vectors.B;
import static weft.provider.o2ib.Wire.VERSION_1;
import static weft.provider.o2ib.Wire.VERSION_2;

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
import weft.device.Limits;
import weft.device.Settings;
import weft.fabric.ConnectionInfo;
import weft.fabric.FabricException;
import weft.provider.o2ib.Rejection.Why;

/** The listener's table of rejections, and the connector's reactions. */
class HandshakeTest {
    private static final Limits ADAPTER = new Limits(1024, 0, 1 << 30, 4096, 0, 56, 148, false, false, false);
    private static final Tuning TUNING = Tuning.of(Settings.of(Map.of()), ByteOrder.LITTLE_ENDIAN);

    private final List<Rejection> rejections = new ArrayList<>();
    private final Negotiation negotiation = new Negotiation(TUNING, 0x1111, B, 0);

    private ConnectionId request(byte[] data) {
        return Stubs.of(ConnectionId.class, (method, arguments) -> switch (method) {
            case "requestData" -> data;
            case "adapter" -> Stubs.of(Adapter.class, (_, _) -> ADAPTER);
            case "reject" -> rejections.add(Rejection.decode((byte[]) arguments[0]));
            default -> throw new AssertionError("the request was not rejected");
        });
    }

    private Terms screen(byte[] data) {
        return new Admission(request(data), TUNING, 0x2222).screen(nid -> nid == B);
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
    void aBadRequestIsRejected(int version, int offset, int value, Why why, int answerVersion) {
        assertThat(screen(patched(patched(Vectors.CONNREQ, 4, 0xc00000 | version), offset, value)))
                .isNull();

        assertThat(rejections)
                .containsExactly(
                        answerVersion == VERSION_2 ? rejection(why, 16, 257) : new Rejection(VERSION_1, why, 0, 0, 0));
    }

    @Test
    void theLoserOfTwentyRacesInARowIsLetIn() throws IOException {
        try (World world = new World(1)) {
            world.simulation.addMachine("10.0.0.1");
            World.Program high = world.start("10.0.0.2");
            Node node = (Node) high.node(987);
            node.peer(A).put(9, 0, 0, 0, MemorySegment.NULL, 0, 0, 0); // It dials until time passes.
            for (int i = 0; i < 20; i++) {
                node.onRequest(node.devices.getFirst(), request(Vectors.CONNREQ));
            }
            assertThat(rejections).hasSize(20).extracting(Rejection::why).containsOnly(Why.CONN_RACE);

            Adapter adapter = node.devices.getFirst().adapter(high.machine.address());
            ConnectionId real = new ScriptedPair().identifier(adapter, Vectors.CONNREQ);
            node.onRequest(node.devices.getFirst(), real);

            assertThat(high.fabric.connections().list())
                    .extracting(ConnectionInfo::direction)
                    .contains(ConnectionInfo.Direction.INCOMING);
        }
    }

    private static Rejection rejection(Why why, int depth, int fragments) {
        return new Rejection(VERSION_2, why, 0x2222, depth, fragments);
    }

    @Test
    void aConnectorGivesWayOnStampDepthAndFragments() throws FabricException {
        assertThat(negotiation.giveWay(rejection(Why.STALE, 8, 256))).isTrue();
        assertThat(negotiation.giveWay(rejection(Why.QUEUE_SIZE, 8, 256))).isTrue();
        assertThat(negotiation.giveWay(rejection(Why.RDMA_FRAGS, 8, 256))).isTrue();
        assertThat(negotiation.giveWay(rejection(Why.CONN_RACE, 8, 256))).isFalse();

        assertThat(negotiation.offer(A, ADAPTER)).isEqualTo(new Terms(VERSION_2, 8, 256, A, 0x1111, B, 0x2222));
    }

    @Test
    void aConnectorFallsBackToVersion1AndReturnsAfterAnUpgrade() throws FabricException {
        negotiation.giveWay(new Rejection(VERSION_1, Why.FATAL, 0, 0, 0));
        assertThat(negotiation.offer(A, ADAPTER)).isEqualTo(new Terms(VERSION_1, 8, 256, A, 0x1111, B, -1));

        negotiation.giveWay(rejection(Why.STALE, 16, 257));
        assertThat(negotiation.offer(A, ADAPTER)).isEqualTo(new Terms(VERSION_2, 16, 257, A, 0x1111, B, 0x2222));
    }

    @ParameterizedTest
    @EnumSource(
            names = {"STALE", "CONN_RACE"},
            mode = EnumSource.Mode.EXCLUDE)
    void aConnectorThatCannotGiveWayFails(Why why) {
        assertThatThrownBy(() -> negotiation.giveWay(rejection(why, 16, 257))).hasMessage(why.clause);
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
