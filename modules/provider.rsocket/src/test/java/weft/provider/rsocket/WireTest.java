package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.Access;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketGreeting;

/** The bytes on the wire, against vectors captured from librdmacm 44, and what a lying peer gets. */
class WireTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final MemorySegment BYTES = MemorySegment.ofArray(new byte[10_000]);
    private static final String DEFAULTS =
            "010201800000000000007f0f2802400000000cf70000000200007f0f2802600000000d3e00010000";

    @Test
    void connectionDataMatchesLibrdmacm() throws ProtocolException {
        ConnectionData data = ConnectionData.decode(Arrays.copyOf(HEX.parseHex(DEFAULTS), 196));
        assertThat(data.order()).isEqualTo(ByteOrder.LITTLE_ENDIAN);
        assertThat(data.credits()).isEqualTo(384);
        assertThat(data.table()).isEqualTo(new RemoteSpan(0x7f0f28024000L, 0xcf7, 2));
        assertThat(data.firstHalf()).isEqualTo(new RemoteSpan(0x7f0f28026000L, 0xd3e, 65536));
        assertThat(HEX.formatHex(data.encode())).isEqualTo(DEFAULTS);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "128, 128", "129, 128", "255, 128", "256, 256", "700, 512", "32512, 32512"})
    void iomapSizesRoundDown(int wanted, int expressed) {
        assertThat(ConnectionData.expressibleIomapSize(wanted)).isEqualTo(expressed);
    }

    @Property(seed = "1", tries = 2000)
    void damagedConnectionDataIsRefusedOrUsable(@ForAll @IntRange(max = 55) int index, @ForAll byte value) {
        byte[] bytes = Arrays.copyOf(HEX.parseHex(DEFAULTS + "571103616263"), 56);
        bytes[index] = value;
        try {
            ConnectionData data = ConnectionData.decode(bytes);
            assertThat(data.credits()).isPositive();
            assertThat(data.firstHalf().length()).isPositive();
            assertThat(data.greeting().data()).hasSizeLessThanOrEqualTo(RsocketGreeting.MOST_DATA);
        } catch (ProtocolException e) {
            assertThat(e).hasMessageStartingWith("the peer");
        }
    }

    @Test
    void theRequestIsLibrdmacmsAndTheFirstUpdateGrantsTheSecondHalf() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            assertThat(HEX.formatHex(peer.request, 0, 8)).isEqualTo("0102018000000000");
            assertThat(Arrays.copyOfRange(peer.request, 40, 56)).containsOnly(0);
            assertThat(peer.heard).containsExactly(0x80000180);
            RemoteSpan first = peer.weftData().firstHalf();
            assertThat(RemoteSpan.read(ByteBuffer.wrap(peer.table(16, 16)).order(ByteOrder.nativeOrder())))
                    .isEqualTo(new RemoteSpan(first.address() + 65536, first.key(), 65536));
        }
    }

    @Test
    void tablesAreWrittenInTheirOwnersByteOrder() throws IOException {
        UnaryOperator<ConnectionData> bigEndian = own -> new ConnectionData(
                ByteOrder.BIG_ENDIAN, own.credits(), own.iomapSize(), own.table(), own.firstHalf(), own.greeting());
        try (ScriptedPeer peer = new ScriptedPeer(10, Scene.STREAM, bigEndian)) {
            peer.weft.mappedWrites().map(peer.scene.fabrics().getFirst().allocate(100, Access.REMOTE_WRITE), 5);
            peer.settle();
            assertThat(peer.heard).containsExactly(0x80000180, 0xc0000000);
            assertThat(HEX.formatHex(peer.table(28, 4))).isEqualTo("00010000");
            assertThat(HEX.formatHex(peer.table(32, 24)))
                    .startsWith("0000000000000005")
                    .endsWith("00000064");
        }
    }

    @Test
    void creditsReturnWhenHalfOfThemHaveBeenReadNotPeeked() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            for (int i = 0; i < 193; i++) {
                peer.sayData(new byte[2]);
            }
            peer.settle();
            ByteStream stream = peer.weft.stream();
            assertThat(stream.peek(BYTES, 0, 1000)).isEqualTo(386);
            assertThat(stream.read(BYTES, 0, 383)).isEqualTo(383);
            peer.settle();
            assertThat(peer.heard).containsExactly(0x80000180);
            assertThat(stream.read(BYTES, 0, 3)).isEqualTo(3);
            peer.settle();
            assertThat(peer.heard).containsExactly(0x80000180, 0x80000241);
        }
    }

    @Test
    void aWriteIsSplitAtTheEndOfAHalfAndStopsWithTheCredits() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.grant(1, ScriptedPeer.HALF, ScriptedPeer.HALF, ScriptedPeer.CREDITS);
            peer.settle();
            ByteStream stream = peer.weft.stream();
            assertThat(stream.write(Buffers.withCapacity(2).add(BYTES, 0, 4000).add(BYTES, 0, 200)))
                    .isEqualTo(4200);
            int small = 0;
            while (stream.write(BYTES, 0, 1) == 1) {
                small++;
            }
            peer.settle();
            assertThat(peer.heard).startsWith(0x80000180, 4000, 96, 104);
            assertThat(small).isEqualTo(ScriptedPeer.CREDITS - 3);
            assertThat(peer.detail("control_slots")).isEqualTo("4");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "00000000, announced 0 bytes",
        "00010001, announced 65537 bytes",
        "20000001, reserved operation 1",
        "40000000, reserved operation 2",
        "60000001, reserved operation 3",
        "a0000001, reserved operation 5",
        "80000011, granted 17 credits",
        "c0000000, mapped entry 0 of a table of 0"
    })
    void nonsenseFailsTheConnectionAndLosesNothing(String message, String complaint) throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.sayData(new byte[9]);
            peer.say(Integer.parseUnsignedInt(message, 16));
            peer.settle();
            assertThat(peer.weft.stream().read(BYTES, 0, 100)).isEqualTo(9);
            assertRefused(peer, complaint);
        }
    }

    @Test
    void moreWritesThanCreditsAreRefused() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(9, Scene.STREAM.withSetting("rsocket.rqsize_default", "16"))) {
            for (int i = 0; i < 17; i++) {
                peer.sayData(new byte[1]);
            }
            peer.settle();
            assertThat(peer.weft.stream().read(BYTES, 0, 100)).isEqualTo(16);
            assertRefused(peer, "more than the 16 times");
        }
    }

    @Test
    void aThirdHalfIsRefused() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.grant(1, ScriptedPeer.HALF, ScriptedPeer.HALF, ScriptedPeer.CREDITS);
            peer.grant(0, 0, ScriptedPeer.HALF, ScriptedPeer.CREDITS);
            peer.settle();
            assertRefused(peer, "with 8192 still unused");
        }
    }

    @Test
    void theHighBitsOfALimitAndUnknownControlValuesAreIgnored() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.say(0x80010010);
            peer.say(0xe0000001);
            peer.settle();
            assertThat(peer.detail("credits")).isEqualTo("16");
            assertThat(peer.weft.stream().readiness()).isEqualTo(ByteStream.WRITABLE);
        }
    }

    private static void assertRefused(ScriptedPeer peer, String complaint) {
        assertThatThrownBy(() -> peer.weft.stream().read(BYTES, 0, 1))
                .hasMessageContaining(complaint)
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.PROTOCOL));
    }
}
