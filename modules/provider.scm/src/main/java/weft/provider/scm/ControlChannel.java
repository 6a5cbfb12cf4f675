package weft.provider.scm;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.ControlSocket;
import weft.device.PeerUser;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * A control socket that is read in whole messages and words. The socket is read only when the buffered bytes do not
 * suffice, so data that preceded a hang-up is always used first. Not thread-safe.
 */
final class ControlChannel {
    private final ControlSocket socket;
    private final ByteBuffer input = ByteBuffer.allocate(ScmWire.HEADER + ScmWire.MOST_DATA + Long.BYTES);

    ControlChannel(ControlSocket socket) {
        this.socket = socket;
    }

    ControlSocket socket() {
        return socket;
    }

    /** As {@link ControlSocket#peerUser}, but does not ask the kernel if every user is allowed. */
    @Nullable
    PeerUser peerUser(AllowedUsers users) {
        return users.allowsAnyone() ? new PeerUser.Elsewhere() : socket.peerUser();
    }

    /** Has {@code onReady} run whenever there is more to read, or a hang-up. */
    void watch(Runnable onReady) {
        socket.watch(true, false, onReady);
    }

    /** Whether this many bytes have arrived. Throws if they never will. */
    boolean has(int bytes) throws IOException {
        while (input.position() < bytes) {
            int count = socket.read(input);
            if (count < 0) {
                throw new EOFException("the peer hung up");
            }
            if (count == 0) {
                return false;
            }
        }
        return true;
    }

    boolean hasLeftOver() {
        return input.position() > 0;
    }

    /** Returns a buffered 32-bit word without consuming it. */
    int word(int index) {
        return input.getInt(index * Integer.BYTES);
    }

    void skip(int bytes) {
        input.flip().position(bytes).compact();
    }

    /** Takes a request, or an answer to one, or returns null if it is not yet whole. */
    @Nullable
    ByteBuffer takeMessage(boolean request) throws IOException {
        int size;
        while (input.position() < (size = ScmWire.check(input, input.position(), request))) {
            if (!has(input.position() + 1)) {
                return null;
            }
        }
        ByteBuffer message = ByteBuffer.allocate(size).put(0, input, 0, size);
        skip(size);
        return message;
    }

    /**
     * Writes a message in one call, as DAPL requires. All of a connection's traffic fits the smallest socket buffer.
     */
    void write(ByteBuffer message) throws IOException {
        while (message.hasRemaining()) {
            if (socket.write(message) == 0) {
                throw new FabricException(Reason.NO_RESOURCES, "the system has no memory left for socket buffers");
            }
        }
    }

    void write(int... words) throws IOException {
        ByteBuffer message = ByteBuffer.allocate(words.length * Integer.BYTES);
        message.asIntBuffer().put(words);
        write(message);
    }

    /** Writes and ignores a failure, because the next read reports how the peer went. */
    void writeQuietly(int... words) {
        try {
            write(words);
        } catch (IOException _) {
            // An unread FAREWELL may still show that the peer closed in order.
        }
    }

    void close() {
        socket.close();
    }
}
