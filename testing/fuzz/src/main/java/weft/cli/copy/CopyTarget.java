package weft.cli.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import weft.fuzz.FuzzTarget;
import weft.fuzz.ScriptedLink;
import weft.linux.OpenFile;

/**
 * All that {@code weft copy --listen} hears. A second reading of the input says which files it holds whole. Only those
 * may appear, and only in the directory.
 */
public final class CopyTarget {
    private static final Path SANDBOX =
            Path.of(System.getProperty("java.io.tmpdir"), "copy").toAbsolutePath();
    private static final Path INTO = SANDBOX.resolve("a/b/into");
    private static final long CRC_OF_ABC = 0x364b3fb7;

    private CopyTarget() {}

    /** The target. */
    public static FuzzTarget create() {
        return FuzzTarget.peer("cli.copy", CopyTarget::seeds, CopyTarget::receive);
    }

    private static List<byte[]> seeds() throws IOException {
        ScriptedLink script = new ScriptedLink(new byte[0]);
        CopyOutput out = new CopyOutput(script.link());
        out.write(ScriptedLink.greetingOf(CopyProtocol::open));
        out.write(4, 3, 5);
        for (Entry entry : List.of(
                entry(Entry.Kind.DIRECTORY, "d", 0, ""),
                entry(Entry.Kind.FILE, "d/..one", 3, ""),
                entry(Entry.Kind.DIRECTORY_END, "d", 0, ""),
                entry(Entry.Kind.LINK, "l", 0, ".."),
                entry(Entry.Kind.FILE, "x", 0, ""))) {
            entry.write(out);
        }
        out.write("abc".getBytes(UTF_8));
        out.write(CRC_OF_ABC, 0, 0);
        out.flush();
        return List.of(script.said());
    }

    private static Entry entry(Entry.Kind kind, String path, long size, String target) {
        return new Entry(kind, new RawPath(path), 0755, 1, 2, size, new RawPath(target));
    }

    private static boolean receive(byte[] input) throws IOException {
        Map<String, ByteBuffer> whole = new HashMap<>();
        if (!readWithinSandbox(ByteBuffer.wrap(input), whole)) {
            return false;
        }
        Files.createDirectories(INTO);
        boolean accepted = true;
        try (OpenFile root =
                OpenFile.WORKING_DIRECTORY.openDirectory(INTO.toString().getBytes(UTF_8))) {
            new FileReceiver(root, false).receiveAll(new ScriptedLink(input).link());
        } catch (IOException _) {
            accepted = false;
        }
        int files = checkAndRemove(SANDBOX, whole);
        require(!accepted || files == whole.size(), "all of " + whole.keySet(), files);
        return accepted;
    }

    /** Returns how many files there were. */
    private static int checkAndRemove(Path path, Map<String, ByteBuffer> whole) throws IOException {
        require(INTO.startsWith(path) || path.startsWith(INTO), "files only in " + INTO, path);
        int files = 0;
        if (!Files.isSymbolicLink(path)) {
            Files.setAttribute(path, "unix:mode", 0700);
        }
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            try (Stream<Path> children = Files.list(path)) {
                for (Path child : children.toList()) {
                    files += checkAndRemove(child, whole);
                }
            }
        } else if (!Files.isSymbolicLink(path)) {
            ByteBuffer content = ByteBuffer.wrap(Files.readAllBytes(path));
            require(content.equals(whole.get(INTO.relativize(path).toString())), "only whole files", path);
            files++;
        }
        Files.delete(path);
        return files;
    }

    /**
     * Returns false if a path could lead out of the sandbox, where even a faulty receiver must not be sent. It does so
     * too where this reading could not follow: a name that is not ASCII, or a file offered twice.
     */
    private static boolean readWithinSandbox(ByteBuffer in, Map<String, ByteBuffer> whole) {
        Set<String> offered = new HashSet<>();
        int stepsUp = 0;
        try {
            while (in.get() != '\n') {}
            in.getLong();
            in.getLong();
            for (long count; (count = in.getLong()) > 0; ) {
                Map<String, Long> sizes = new LinkedHashMap<>();
                for (; count > 0; count--) {
                    long kind = in.getLong();
                    take(in, 3 * Long.BYTES);
                    long size = in.getLong();
                    String path = ISO_8859_1.decode(take(in, in.getLong())).toString();
                    String target = ISO_8859_1.decode(take(in, in.getLong())).toString();
                    stepsUp += Collections.frequency(List.of((path + "/" + target).split("/", -1)), "..");
                    if (path.startsWith("/") || target.startsWith("/") || stepsUp > 1 || !path.matches("\\p{ASCII}*")) {
                        return false;
                    }
                    if (kind == Entry.Kind.FILE.ordinal()) {
                        sizes.put(path, size);
                        if (!offered.add(path)) {
                            return false;
                        }
                    }
                }
                sizes.forEach((path, size) -> {
                    ByteBuffer content = take(in, size);
                    CRC32C checksum = new CRC32C();
                    checksum.update(content.duplicate());
                    if (in.getLong() == checksum.getValue()) {
                        whole.put(path, content);
                    }
                });
            }
        } catch (BufferUnderflowException _) {
            // The receiver gets no further either.
        }
        return true;
    }

    private static ByteBuffer take(ByteBuffer in, long length) {
        if (length < 0 || length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        ByteBuffer bytes = in.slice(in.position(), (int) length);
        in.position(in.position() + (int) length);
        return bytes;
    }
}
