package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** A global identifier. On RoCE it is an IPv6 address, or an IPv4 address mapped into one. */
public record VerbsGid(long high, long low) {
    static final ValueLayout.OfLong HALF = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    static final long IPV4_MAPPED = 0xffffL << 32;

    private static final long LINK_LOCAL = 0xfe80L << 48;

    public static VerbsGid read(MemorySegment raw) {
        return new VerbsGid(raw.get(HALF, 0), raw.get(HALF, Long.BYTES));
    }

    public void write(MemorySegment raw) {
        raw.set(HALF, 0, high);
        raw.set(HALF, Long.BYTES, low);
    }

    public boolean isIpv4() {
        return high == 0 && (low & -1L << 32) == IPV4_MAPPED;
    }

    public boolean isLinkLocal() {
        return high == LINK_LOCAL;
    }

    /** Whether an interface in this network namespace has the address. A port lists those of every namespace. */
    public boolean isAddressHere() {
        try {
            byte[] bytes = ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(high)
                    .putLong(low)
                    .array();
            return NetworkInterface.getByInetAddress(InetAddress.getByAddress(bytes)) != null;
        } catch (IOException _) {
            return false;
        }
    }

    @Override
    public String toString() {
        return String.join(
                ":",
                HexFormat.of()
                        .toHexDigits(high)
                        .concat(HexFormat.of().toHexDigits(low))
                        .split("(?<=\\G.{4})"));
    }
}
