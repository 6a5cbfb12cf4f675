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
 * A control socket, read in whole units. The socket is asked only when the bytes at hand do not suffice, so what came
 * before a hang-up is always used first. One thread at a time.
 */
final class Control {
    private final ControlSocket socket;
    private final ByteBuffer input = ByteBuffer.allocate(Wire.HEADER + Wire.MOST_DATA + Long.BYTES);

    Control(ControlSocket socket) {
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

    /** One of the words that have arrived. */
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
        while (input.position() < (size = Wire.check(input, input.position(), request))) {
            if (!has(input.position() + 1)) {
                return null;
            }
        }
        ByteBuffer message = ByteBuffer.allocate(size).put(0, input, 0, size);
        skip(size);
        return message;
    }

    /** Writes a unit in one call, as DAPL needs it. All that a socket ever carries fits its smallest buffer. */
    void write(ByteBuffer unit) throws IOException {
        while (unit.hasRemaining()) {
            if (socket.write(unit) == 0) {
                throw new FabricException(Reason.NO_RESOURCES, "the system has no memory left for socket buffers");
            }
        }
    }

    void write(int... words) throws IOException {
        ByteBuffer unit = ByteBuffer.allocate(words.length * Integer.BYTES);
        unit.asIntBuffer().put(words);
        write(unit);
    }

    /** Writes to a peer that may have gone. If it has, reading tells how. */
    void tell(int... words) {
        try {
            write(words);
        } catch (IOException _) {
            // A farewell may be waiting unread, and decides whether this is a failure.
        }
    }

    void close() {
        socket.close();
    }
}
