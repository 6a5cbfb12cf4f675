package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;

class WireTest {
    // Between two DAPL 2.1.10 dtest processes.
    private static final String STOCK_REQUEST = "00090001" + "00".repeat(12) + "00300000" + "00".repeat(8)
            + "0400000005000000" + "0000000000000014fe800000000000008c3ae9fffe275afe00000002"
            + "020097fe0a4d0001" + "00".repeat(76);
    private static final QueuePairAddress STOCK_PAIR =
            new QueuePairAddress(0xfe80L << 48, 0x8c3ae9fffe275afeL, 0, 0x14);

    private static byte[] counting() {
        byte[] data = new byte[48];
        for (int i = 0; i < data.length; i++) {
            data[i] = (byte) (i + 1);
        }
        return data;
    }

    private static ByteBuffer stockRequest() {
        return ByteBuffer.wrap(
                HexFormat.of().parseHex(STOCK_REQUEST + HexFormat.of().formatHex(counting())));
    }

    @Test
    void readsAndWritesWhatDaplSends() throws IOException {
        assertThat(ScmWire.check(stockRequest(), ScmWire.HEADER, true)).isEqualTo(196);
        EndpointInfo offer = ScmWire.decode(stockRequest());

        assertThat(offer)
                .usingRecursiveComparison()
                .isEqualTo(
                        new EndpointInfo(EndpointKind.MESSAGE, null, STOCK_PAIR, STOCK_PAIR, 4096, 4, 0, counting()));
        assertThat(ScmWire.encode(
                        ScmWire.REQUEST, offer, new InetSocketAddress(InetAddress.ofLiteral("10.77.0.1"), 38910)))
                .isEqualTo(stockRequest());
    }

    @Test
    void keepsItsOwnFieldsWhereDaplNeverReads() {
        QueuePairAddress routable = new QueuePairAddress(0, 0xffff_0a4d_0001L, 0, 0x14);
        EndpointInfo offer =
                new EndpointInfo(EndpointKind.STREAM, "verbs", routable, STOCK_PAIR, 4096, 4, 65535, counting());
        ByteBuffer encoded = ScmWire.encode(
                ScmWire.REQUEST, offer, new InetSocketAddress(InetAddress.ofLiteral("10.77.0.1"), 38910));

        assertThat(ScmWire.decode(encoded)).usingRecursiveComparison().isEqualTo(offer);
        assertThat(encoded.put(92, new byte[56])).isEqualTo(stockRequest());
    }

    @Test
    void aRejectionRepeatsTheRequest() {
        assertThat(ScmWire.rejection(stockRequest(), ScmWire.REJECTED_BY_PROGRAM, new byte[0]))
                .isEqualTo(stockRequest()
                        .putShort(2, (short) 3)
                        .putShort(16, (short) 0)
                        .limit(ScmWire.HEADER));
    }

    @Test
    void versionEightHasNoMtu() throws IOException {
        ByteBuffer old = stockRequest().putShort(0, (short) 8).put(32, (byte) 0);

        assertThat(ScmWire.check(old, ScmWire.HEADER, true)).isEqualTo(196);
        assertThat(ScmWire.decode(old).mtu()).isEqualTo(2048);
    }

    @Property(tries = 300, seed = "1")
    void whatPassesTheCheckCanBeDecoded(@ForAll @IntRange(max = ScmWire.HEADER - 1) int at, @ForAll byte value) {
        ByteBuffer changed = ByteBuffer.allocate(ScmWire.HEADER + ScmWire.MOST_DATA)
                .put(stockRequest())
                .put(at, value);
        try {
            int size = ScmWire.check(changed, ScmWire.HEADER, true);
            EndpointInfo offer = ScmWire.decode(changed);
            assertThat(offer.privateData()).hasSize(size - ScmWire.HEADER);
            assertThat(offer.mtu()).isIn(256, 512, 1024, 2048, 4096);
        } catch (ProtocolException e) {
            assertThat(at).as(e.getMessage()).isIn(0, 1, 2, 3, 16, 17, 32, 63);
        }
    }
}
