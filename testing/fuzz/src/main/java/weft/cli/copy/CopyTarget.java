package weft.cli.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import weft.fuzz.FuzzTarget;
import weft.fuzz.ScriptedLink;

/**
 * All that {@code weft copy --listen} hears. A second reading of the input says which files it holds whole. Only those
 * may appear, and only in the directory.
 */
public final class CopyTarget {
    private static final Path SANDBOX =
            Path.of(System.getProperty("java.io.tmpdir"), "copy").toAbsolutePath();
    private static final Path INTO = SANDBOX.resolve("a/b/into");

    private CopyTarget() {}

    /** The target. */
    public static FuzzTarget create() {
        return FuzzTarget.peer("cli.copy", CopyTarget::seeds, CopyTarget::receive);
    }

    private static List<byte[]> seeds() throws IOException {
        byte[] greeting = ScriptedLink.greetingOf(CopyProtocol::open);
        Path from = Files.createDirectories(SANDBOX.resolveSibling("from"));
        List<Path> files = List.of(
                Files.writeString(from.resolve("..one"), "some bytes"), Files.writeString(from.resolve("x"), ""));
        ScriptedLink script = new ScriptedLink(Arrays.copyOf(greeting, greeting.length + 4 * Long.BYTES)); // It agrees.
        new FileSender(script.link()).sendAll(files);
        return List.of(script.said());
    }

    private static boolean receive(byte[] input) throws IOException {
        Map<String, ByteBuffer> whole = new HashMap<>();
        if (!readWithinSandbox(ByteBuffer.wrap(input), whole)) {
            return false;
        }
        Files.createDirectories(INTO);
        boolean accepted = true;
        try {
            new FileReceiver(new ScriptedLink(input).link(), INTO, false).receiveAll();
        } catch (IOException _) {
            accepted = false;
        }
        List<Path> files;
        try (Stream<Path> all = Files.walk(SANDBOX)) {
            files = all.filter(path -> !INTO.startsWith(path)).toList();
        }
        for (Path file : files) {
            ByteBuffer content = ByteBuffer.wrap(Files.readAllBytes(file));
            Files.delete(file);
            require(INTO.equals(file.getParent()), "files only in " + INTO, file);
            require(content.equals(whole.get(file.getFileName().toString())), "only whole files", file);
        }
        require(!accepted || files.size() == whole.size(), "all of " + whole.keySet(), files);
        return accepted;
    }

    /** Returns false if a name leads out of the sandbox, where even a faulty receiver must not be sent. */
    private static boolean readWithinSandbox(ByteBuffer in, Map<String, ByteBuffer> whole) {
        try {
            while (in.get() != '\n') {}
            for (long left = in.getLong(); left > 0; left--) {
                String name = UTF_8.decode(counted(in)).toString();
                if (!INTO.resolve(name).normalize().startsWith(SANDBOX.resolve("a"))) {
                    return false;
                }
                ByteBuffer content = counted(in);
                CRC32C checksum = new CRC32C();
                checksum.update(content.duplicate());
                if (in.getLong() == checksum.getValue()) {
                    whole.putIfAbsent(name, content);
                }
            }
        } catch (BufferUnderflowException | InvalidPathException _) {
            // The receiver gets no further either.
        }
        return true;
    }

    private static ByteBuffer counted(ByteBuffer in) {
        long length = in.getLong();
        if (length < 0 || length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        ByteBuffer bytes = in.slice(in.position(), (int) length);
        in.position(in.position() + (int) length);
        return bytes;
    }
}
