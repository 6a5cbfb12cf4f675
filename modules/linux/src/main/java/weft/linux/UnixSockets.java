package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Non-blocking Unix sockets. A name is a path, or {@code @} and a name in the abstract namespace, which leaves nothing
 * on disk. {@link UnixMessage} carries data and descriptors over them.
 */
public final class UnixSockets {
    /** The most bytes in a name. */
    public static final int LONGEST_NAME = 107;

    static final int SOL_SOCKET = 1;
    static final int MSG_DONTWAIT_NOSIGNAL = 0x40 | 0x4000;

    private static final short AF_UNIX = 1;
    private static final int SO_PASSCRED = 16;
    private static final int SO_PEERCRED = 17;
    private static final int SHUT_RDWR = 2;
    private static final int UCRED_BYTES = 12;
    private static final Credentials UNKNOWN = new Credentials(0, -1, -1);

    private static volatile @Nullable Boolean identifiesPeers;

    /** What a socket carries. */
    public enum Type {
        /** Bytes on a connection. */
        STREAM(1),
        /** Messages to and from anyone. */
        DATAGRAM(2),
        /** Messages on a connection. */
        PACKETS(5);

        private final int code;

        Type(int code) {
            this.code = code;
        }
    }

    /**
     * Who a peer is, as this process's namespaces see it.
     *
     * @param processId 0 if the process is not visible from here
     * @param userId the effective user, or -1 if the kernel does not tell
     * @param groupId the effective group, or -1 likewise
     */
    public record Credentials(int processId, int userId, int groupId) {}

    private UnixSockets() {}

    /** Returns a new socket's descriptor. */
    public static int open(Type type) throws SystemCallException {
        int socket = (int) Syscall.SOCKET.checked(AF_UNIX, type.code | Linux.O_NONBLOCK | Linux.O_CLOEXEC, 0);
        if (identifiesPeers == null) {
            identifiesPeers = showsNoPeer(socket); // Asked here, because later there may be no descriptor to spare.
        }
        return socket;
    }

    /** Returns the descriptors of two new sockets that are connected to each other. */
    public static int[] openPair(Type type) throws SystemCallException {
        MemorySegment out = Syscall.scratch();
        int flags = type.code | Linux.O_NONBLOCK | Linux.O_CLOEXEC;
        Syscall.SOCKETPAIR.checked(AF_UNIX, flags, 0, out.address(), 0, 0);
        return new int[] {out.get(JAVA_INT, 0), out.get(JAVA_INT, 4)};
    }

    /** Names a socket, or returns false if the name is taken. */
    public static boolean bind(int socket, String name) throws SystemCallException {
        MemorySegment address = Syscall.scratch();
        long result = Syscall.BIND.invoke(socket, address.address(), encode(name, address));
        return result != -Errno.EADDRINUSE && Syscall.BIND.check(result) == 0;
    }

    /** Listens, with the largest backlog that the system allows. */
    public static void listen(int socket) throws SystemCallException {
        listen(socket, Integer.MAX_VALUE);
    }

    /** Listens, and lets at most so many connections wait. */
    public static void listen(int socket, int backlog) throws SystemCallException {
        Syscall.LISTEN.checked(socket, backlog, 0);
    }

    /** Returns the next connection, or -1 if none is waiting. */
    public static int accept(int listener) throws SystemCallException {
        long result = Syscall.ACCEPT4.invoke(listener, 0, 0, Linux.O_NONBLOCK | Linux.O_CLOEXEC, 0, 0);
        return result == -Errno.EAGAIN ? -1 : (int) Syscall.ACCEPT4.check(result);
    }

    /**
     * Connects at once or not at all; the socket can then try again.
     *
     * @return 0 or an error number, which is {@link Errno#EAGAIN} while the listener's backlog is full
     */
    public static int connect(int socket, String name) throws SystemCallException {
        MemorySegment address = Syscall.scratch();
        return (int) -Syscall.CONNECT.invoke(socket, address.address(), encode(name, address));
    }

    /** Who made the other end of a connection. */
    public static Credentials peer(int socket) throws SystemCallException {
        return identifiesPeers() ? claimedPeer(socket) : UNKNOWN;
    }

    /** Whether {@link #peer} can tell. Until November 2025, gVisor answered with the caller's own ids. */
    public static boolean identifiesPeers() throws SystemCallException {
        if (identifiesPeers == null) {
            Linux.close(open(Type.STREAM));
        }
        return Boolean.TRUE.equals(identifiesPeers);
    }

    private static boolean showsNoPeer(int unconnected) {
        try {
            return claimedPeer(unconnected).processId() == 0;
        } catch (SystemCallException _) {
            return true; // A kernel that refuses to answer has made nothing up.
        }
    }

    private static Credentials claimedPeer(int socket) throws SystemCallException {
        MemorySegment out = Syscall.scratch();
        out.set(JAVA_INT, UCRED_BYTES, UCRED_BYTES);
        long at = out.address();
        Syscall.GETSOCKOPT.checked(socket, SOL_SOCKET, SO_PEERCRED, at, at + UCRED_BYTES, 0);
        return new Credentials(out.get(JAVA_INT, 0), out.get(JAVA_INT, 4), out.get(JAVA_INT, 8));
    }

    /** Makes every message that arrives tell its {@linkplain UnixMessage#senderUserId sender}. */
    public static void identifySenders(int socket) throws SystemCallException {
        MemorySegment on = Syscall.scratch();
        on.set(JAVA_INT, 0, 1);
        Syscall.SETSOCKOPT.checked(socket, SOL_SOCKET, SO_PASSCRED, on.address(), Integer.BYTES, 0);
    }

    /** Sends one byte on a connection without blocking or allocating. Returns 0 or an error number. */
    public static int sendByte(int socket, byte value) {
        MemorySegment data = Syscall.scratch();
        data.set(JAVA_BYTE, 0, value);
        return (int) -Math.min(0, Syscall.SENDTO.invokeOften(socket, data.address(), 1, MSG_DONTWAIT_NOSIGNAL));
    }

    /** Ends a connection for both sides but keeps the descriptor. What was sent can still be read. */
    public static void shutDown(int socket) {
        Syscall.SHUTDOWN.invoke(socket, SHUT_RDWR, 0);
    }

    /** Writes a {@code sockaddr_un} and returns its length. */
    static int encode(String name, MemorySegment address) throws SystemCallException {
        byte[] bytes = name.getBytes(StandardCharsets.UTF_8);
        if (bytes.length > LONGEST_NAME) {
            throw new SystemCallException("socket name " + name, Errno.ENAMETOOLONG);
        }
        if (name.startsWith("@")) {
            bytes[0] = 0;
        }
        address.set(JAVA_SHORT, 0, AF_UNIX);
        MemorySegment.copy(bytes, 0, address, JAVA_BYTE, Short.BYTES, bytes.length);
        return Short.BYTES + bytes.length;
    }
}
