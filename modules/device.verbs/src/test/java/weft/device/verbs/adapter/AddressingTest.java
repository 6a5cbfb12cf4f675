package weft.device.verbs.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Settings;
import weft.device.verbs.library.RoutingHeader;
import weft.device.verbs.library.VerbsGid;

class AddressingTest {
    private static final VerbsGid MAPPED = new VerbsGid(0, 0xffff_c0a8_0001L);
    private static final String IPV4_HEADER = "450000730000400040 11b861 c0a80001 c0a800c7";

    @ParameterizedTest
    @ValueSource(strings = {"00", "60", "ff"})
    void anIpv4SenderIsFoundWhateverPrecedesItsHeader(String leftOver) {
        assertThat(source(leftOver.repeat(20) + IPV4_HEADER)).isEqualTo(MAPPED);
    }

    @Test
    void anIpv6SenderIsFoundEvenIfItsAddressLooksLikeAnIpv4Header() {
        String header = "6000000000201b40 fe80000000000000 0102030445000073" + "00".repeat(16);
        assertThat(source(header)).isEqualTo(new VerbsGid(0xfe80L << 48, 0x0102030445000073L));
    }

    @Test
    void theWantedRoceVersionIsChosenAndTheOtherIsTheFallback() {
        AdapterContext.GidEntry first = new AdapterContext.GidEntry(MAPPED, 1, 2, 1);
        AdapterContext.GidEntry second = new AdapterContext.GidEntry(MAPPED, 1, 3, 2);
        AdapterContext.GidEntry otherPort = new AdapterContext.GidEntry(MAPPED, 2, 0, 2);
        AdapterContext.GidEntry otherAddress = new AdapterContext.GidEntry(new VerbsGid(1, 1), 1, 0, 2);
        List<AdapterContext.GidEntry> table = List.of(otherPort, otherAddress, first, second);

        assertThat(VerbsAdapter.chooseGid(table, 1, MAPPED, 2)).contains(second);
        assertThat(VerbsAdapter.chooseGid(table, 1, MAPPED, 1)).contains(first);
        assertThat(VerbsAdapter.chooseGid(table, 2, MAPPED, 1)).contains(otherPort);
        assertThat(VerbsAdapter.chooseGid(table, 3, MAPPED, 2)).isEmpty();
    }

    @Test
    void aGidReadsAsInSysfs() {
        assertThat(MAPPED).hasToString("0000:0000:0000:0000:0000:ffff:c0a8:0001");
    }

    @ParameterizedTest
    @CsvSource({"0us, 1", "67ms, 14", "68ms, 15", "500ms, 17", "999h, 31"})
    void theAcknowledgementTimeOutIsRoundedUp(String setting, int exponent) {
        assertThat(VerbsSettings.from(Settings.of(Map.of("verbs.ack_timeout", setting)))
                        .ackExponent())
                .isEqualTo(exponent);
    }

    private static VerbsGid source(String hex) {
        MemorySegment buffer = MemorySegment.ofArray(HexFormat.of().parseHex("eeeeee" + hex.replace(" ", "")));
        return new VerbsGid(RoutingHeader.sourceHigh(buffer, 3), RoutingHeader.sourceLow(buffer, 3));
    }
}
