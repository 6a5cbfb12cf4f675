package weft.cli.copy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.linux.CLibrary;

/** A file made with Linux's {@code O_TMPFILE}: it vanishes with the process, however that ends. */
record UnnamedFile(int descriptor) implements AutoCloseable {
    private static final int O_WRONLY = 0x1;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_TMPFILE =
            0x400000 | (System.getProperty("os.arch").equals("aarch64") ? 0x4000 : 0x10000);
    private static final int AT_FDCWD = -100;
    private static final int AT_SYMLINK_FOLLOW = 0x400;
    private static final int READ_WRITE_BEFORE_UMASK = 0666;

    /** Returns null where the system, or the file system, has no such files. */
    static @Nullable UnnamedFile in(Path directory) {
        boolean supported = System.getProperty("os.name").equals("Linux")
                && List.of("amd64", "aarch64").contains(System.getProperty("os.arch"))
                && Files.isDirectory(Path.of("/proc/self/fd"));
        if (!supported) {
            return null;
        }
        int descriptor = call("open", directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, READ_WRITE_BEFORE_UMASK);
        return descriptor < 0 ? null : new UnnamedFile(descriptor);
    }

    /** A path by which this process can open the file. */
    Path path() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    /** Links the file under a name that is not in use. */
    void link(Path name) throws IOException {
        if (call("linkat", AT_FDCWD, path(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0) {
            throw new IOException("the directory is full, read-only or gone");
        }
    }

    @Override
    public void close() {
        call("close", descriptor);
    }

    /** Calls a C function whose arguments are integers and paths. */
    private static int call(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            Object[] values = Stream.of(arguments)
                    .map(value -> value instanceof Path path ? cString(path, arena) : value)
                    .toArray();
            return CLibrary.call(function, values).value();
        }
    }

    private static MemorySegment cString(Path path, Arena arena) {
        byte[] bytes = path.toString().getBytes(Charset.forName(System.getProperty("native.encoding")));
        return arena.allocate(bytes.length + 1L).copyFrom(MemorySegment.ofArray(bytes));
    }
}
