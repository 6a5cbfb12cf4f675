package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static weft.device.verbs.generated.Rdma.AF_INET;
import static weft.device.verbs.generated.Rdma.AF_INET6;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;
import weft.device.verbs.generated.sockaddr_in;
import weft.device.verbs.generated.sockaddr_in6;

/** Converts between Java's socket addresses and C's. */
public final class NativeAddresses {
    private static final ValueLayout.OfShort PORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);

    private NativeAddresses() {}

    public static MemorySegment toNative(InetSocketAddress address, Arena arena) {
        MemorySegment result = sockaddr_in6.allocate(arena);
        MemorySegment bytes = MemorySegment.ofArray(address.getAddress().getAddress());
        if (address.getAddress() instanceof Inet6Address six) {
            sockaddr_in6.sin6_family(result, (short) AF_INET6());
            sockaddr_in6.sin6_addr(result).copyFrom(bytes);
            sockaddr_in6.sin6_scope_id(result, six.getScopeId());
        } else {
            sockaddr_in.sin_family(result, (short) AF_INET());
            sockaddr_in.sin_addr(result).copyFrom(bytes);
        }
        result.set(PORT, sockaddr_in.sin_port$offset(), (short) address.getPort());
        return result;
    }

    /** Takes a {@code sockaddr_in6}, or a {@code sockaddr_in} in as much room. */
    public static InetSocketAddress fromNative(MemorySegment address) {
        int port = Short.toUnsignedInt(address.get(PORT, sockaddr_in.sin_port$offset()));
        try {
            if (sockaddr_in6.sin6_family(address) != AF_INET6()) {
                return new InetSocketAddress(
                        InetAddress.getByAddress(sockaddr_in.sin_addr(address).toArray(JAVA_BYTE)), port);
            }
            byte[] bytes = sockaddr_in6.sin6_addr(address).toArray(JAVA_BYTE);
            int scope = sockaddr_in6.sin6_scope_id(address);
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope), port);
        } catch (UnknownHostException e) {
            throw new AssertionError("an address of 4 or 16 bytes was refused", e);
        }
    }
}
