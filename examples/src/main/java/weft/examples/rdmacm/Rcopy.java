package weft.examples.rdmacm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/**
 * A peer for {@code rcopy}, whose port is 7427.
 *
 * <p>Arguments: {@code connect ADDRESS FILE REMOTE-PATH} sends a file; {@code listen ADDRESS DIRECTORY} receives one.
 */
public final class Rcopy {
    private static final int HEADER = 16;
    private static final byte OPEN = 1;
    private static final byte CLOSE = 2;
    private static final byte WRITE = 3;
    private static final int ANSWER = 0x80;
    private static final int REGULAR_FILE = 0100644;

    /** A header, in the host's byte order, and what its length covers. */
    private record Message(int command, int data, long id, byte[] body) {
        static Message read(Connection peer, int expected) throws IOException {
            ByteBuffer header = ordered(readFully(peer, HEADER));
            int length = Short.toUnsignedInt(header.getShort(2));
            if (header.get(0) != 0 || header.get(1) != (byte) expected || length < HEADER) {
                throw new ProtocolException("the peer sent something other than rcopy's command " + expected);
            }
            return new Message(expected, header.getInt(4), header.getLong(8), readFully(peer, length - HEADER));
        }

        void write(Connection peer) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate(HEADER + body.length).order(ByteOrder.nativeOrder());
            bytes.put((byte) 0)
                    .put((byte) command)
                    .putShort((short) bytes.capacity())
                    .putInt(data)
                    .putLong(id)
                    .put(body);
            peer.output().write(bytes.array());
        }

        void answer(Connection peer) throws IOException {
            new Message(command | ANSWER, 0, id, new byte[0]).write(peer);
        }
    }

    private Rcopy() {}

    public static void main(String[] args) throws IOException {
        if (args.length == 4 && args[0].equals("connect")) {
            try (Connection peer = Weft.connect(args[1], Duration.ofSeconds(30))) {
                send(peer, Path.of(args[2]), args[3]);
            }
        } else if (args.length == 3 && args[0].equals("listen")) {
            try (Server server = Weft.listen(args[1]);
                    Connection peer = server.accept()) {
                receive(peer, Path.of(args[2]));
            }
        } else {
            throw new IllegalArgumentException(
                    "usage: Rcopy connect ADDRESS FILE REMOTE-PATH | listen ADDRESS DIRECTORY");
        }
    }

    private static void send(Connection peer, Path file, String remotePath) throws IOException {
        byte[] path = remotePath.getBytes(UTF_8);
        new Message(OPEN, REGULAR_FILE, 0, Arrays.copyOf(path, (path.length / 8 + 1) * 8)).write(peer);
        awaitSuccess(peer, OPEN);
        byte[] size = new byte[Long.BYTES];
        ordered(size).putLong(Files.size(file));
        new Message(WRITE, 0, 0, size).write(peer);
        Files.copy(file, peer.output());
        awaitSuccess(peer, WRITE);
        new Message(CLOSE, 0, 0, new byte[0]).write(peer);
        awaitSuccess(peer, CLOSE);
    }

    private static void receive(Connection peer, Path directory) throws IOException {
        Message open = Message.read(peer, OPEN);
        // The peer chooses the name, but not the directory, and cannot replace a file.
        String name = new String(open.body(), UTF_8).replaceAll("(?s)\0.*|^[^\0]*[/\\\\]", "");
        try (OutputStream file = Files.newOutputStream(directory.resolve(name), StandardOpenOption.CREATE_NEW)) {
            open.answer(peer);
            Message write = Message.read(peer, WRITE);
            for (long left = ordered(write.body()).getLong(); left > 0; left -= 1 << 16) {
                file.write(readFully(peer, (int) Math.min(left, 1 << 16)));
            }
            write.answer(peer);
        }
        Message.read(peer, CLOSE).answer(peer);
    }

    private static void awaitSuccess(Connection peer, int command) throws IOException {
        int errno = Message.read(peer, command | ANSWER).data();
        if (errno != 0) {
            throw new IOException("the server failed with error number " + errno);
        }
    }

    private static byte[] readFully(Connection peer, int length) throws IOException {
        byte[] bytes = peer.input().readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException("the peer hung up in the middle of the copy");
        }
        return bytes;
    }

    private static ByteBuffer ordered(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
