package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import weft.device.DatagramPair;

/**
 * Reads the sender's GID from the 40 bytes in front of a datagram. They are an IPv6 header, except for RoCE v2 over IPv4:
 * then the last 20 are the IPv4 header and the first 20 are anything at all.
 */
public final class RoutingHeader {
    private static final long IPV6_SOURCE = 8;
    private static final long IPV4 = 20;
    private static final long IPV4_SOURCE = IPV4 + 12;
    private static final byte IPV4_WITHOUT_OPTIONS = 0x45;
    private static final ValueLayout.OfInt WORD = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private RoutingHeader() {}

    public static long sourceHigh(MemorySegment buffer, long offset) {
        return isIpv4(buffer, offset) ? 0 : buffer.get(VerbsGid.HALF, offset + IPV6_SOURCE);
    }

    public static long sourceLow(MemorySegment buffer, long offset) {
        return isIpv4(buffer, offset)
                ? VerbsGid.IPV4_MAPPED | Integer.toUnsignedLong(buffer.get(WORD, offset + IPV4_SOURCE))
                : buffer.get(VerbsGid.HALF, offset + IPV6_SOURCE + Long.BYTES);
    }

    private static boolean isIpv4(MemorySegment buffer, long offset) {
        if ((buffer.get(JAVA_BYTE, offset) & 0xf0) != 0x60) {
            return true;
        }
        if (buffer.get(JAVA_BYTE, offset + IPV4) != IPV4_WITHOUT_OPTIONS) {
            return false;
        }
        long sum = 0; // The bytes could be either header, so the IPv4 checksum decides.
        for (long at = IPV4; at < DatagramPair.HEADER; at += Integer.BYTES) {
            sum += Integer.toUnsignedLong(buffer.get(WORD, offset + at));
        }
        return sum % 0xffff == 0;
    }
}
