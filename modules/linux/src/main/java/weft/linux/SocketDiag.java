package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Asks the kernel about one TCP socket, through sock_diag(7). The cost does not grow with the number of sockets. */
public final class SocketDiag {
    private static final ValueLayout.OfShort PORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int AF_NETLINK = 16;
    private static final int SOCK_DGRAM = 2;
    private static final int NETLINK_SOCK_DIAG = 4;
    private static final short SOCK_DIAG_BY_FAMILY = 20;
    private static final short NLM_F_REQUEST = 1;
    private static final byte AF_INET = 2;
    private static final byte AF_INET6 = 10;
    private static final byte IPPROTO_TCP = 6;
    private static final int REQUEST_BYTES = 72;
    private static final int ANSWER_BYTES = 88;

    /**
     * A socket.
     *
     * @param state the kernel's number for its TCP state
     * @param remotePort 0 for a listener
     * @param userId its owner
     * @param inode 0 if no process holds it
     */
    public record Description(int state, int remotePort, int userId, int inode) {}

    private SocketDiag() {}

    /** Whether {@link #find} may be called, and makes the JVM print no warning about native access. Links nothing. */
    public static boolean isPermitted() {
        return Linux.isSupported() && SocketDiag.class.getModule().isNativeAccessEnabled();
    }

    /**
     * Finds the socket that would get a segment from {@code remote} to {@code local}: a connection, or else a listener.
     * Returns null if there is none, or if the kernel does not answer such questions.
     */
    public static @Nullable Description find(InetSocketAddress local, InetSocketAddress remote) {
        long socket =
                Syscall.SOCKET.invoke(AF_NETLINK, SOCK_DGRAM | Linux.O_NONBLOCK | Linux.O_CLOEXEC, NETLINK_SOCK_DIAG);
        if (socket < 0) {
            return null;
        }
        try {
            MemorySegment message = Syscall.scratch();
            writeRequest(message, local, remote);
            // The kernel answers within the write.
            if (Syscall.WRITE.invoke(socket, message.address(), REQUEST_BYTES) != REQUEST_BYTES
                    || Syscall.READ.invoke(socket, message.address(), Syscall.SCRATCH_BYTES) < ANSWER_BYTES
                    || message.get(JAVA_SHORT, 4) != SOCK_DIAG_BY_FAMILY) {
                return null;
            }
            // A struct nlmsghdr, then a struct inet_diag_msg.
            return new Description(
                    message.get(JAVA_BYTE, 17),
                    Short.toUnsignedInt(message.get(PORT, 22)),
                    message.get(JAVA_INT, 80),
                    message.get(JAVA_INT, 84));
        } finally {
            Linux.close((int) socket);
        }
    }

    /** A struct nlmsghdr, then a struct inet_diag_req_v2. */
    private static void writeRequest(MemorySegment message, InetSocketAddress local, InetSocketAddress remote) {
        byte[] localBytes = local.getAddress().getAddress();
        byte[] remoteBytes = remote.getAddress().getAddress();
        message.asSlice(0, REQUEST_BYTES).fill((byte) 0);
        message.set(JAVA_INT, 0, REQUEST_BYTES);
        message.set(JAVA_SHORT, 4, SOCK_DIAG_BY_FAMILY);
        message.set(JAVA_SHORT, 6, NLM_F_REQUEST);
        message.set(JAVA_BYTE, 16, local.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET);
        message.set(JAVA_BYTE, 17, IPPROTO_TCP);
        message.set(JAVA_INT, 20, -1); // In any state.
        message.set(PORT, 24, (short) local.getPort());
        message.set(PORT, 26, (short) remote.getPort());
        MemorySegment.copy(localBytes, 0, message, JAVA_BYTE, 28, localBytes.length);
        MemorySegment.copy(remoteBytes, 0, message, JAVA_BYTE, 44, remoteBytes.length);
        message.set(JAVA_INT, 60, local.getAddress() instanceof Inet6Address scoped ? scoped.getScopeId() : 0);
        message.asSlice(64, Long.BYTES).fill((byte) -1); // With any cookie.
    }
}
