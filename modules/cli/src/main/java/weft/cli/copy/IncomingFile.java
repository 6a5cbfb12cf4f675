package weft.cli.copy;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A file that appears whole, or not at all.
 *
 * <p>It is written without a name where the system allows, and otherwise under a hidden one, which
 * only {@code kill -9} leaves behind.
 */
final class IncomingFile implements AutoCloseable {
    private final Path target;
    private final Path hidden;
    private final @Nullable UnnamedFile unnamed;
    private final FileChannel channel;

    IncomingFile(Path target) throws IOException {
        this.target = target;
        hidden = target.resolveSibling(".weft-" + UUID.randomUUID() + ".part");
        unnamed = UnnamedFile.in(target.resolveSibling("."));
        if (unnamed == null) {
            hidden.toFile().deleteOnExit();
        }
        channel =
                unnamed == null ? FileChannel.open(hidden, CREATE_NEW, WRITE) : FileChannel.open(unnamed.path(), WRITE);
    }

    FileChannel channel() {
        return channel;
    }

    /** Syncs the file, gives it its name, and then syncs the directory. */
    void publish(boolean overwrite) throws IOException {
        channel.force(true);
        name(overwrite);
        FileChannel directory;
        try {
            directory = FileChannel.open(target.resolveSibling("."));
        } catch (AccessDeniedException _) {
            return; // The directory is write-only, or this is Windows, which cannot open one.
        }
        try (directory) {
            directory.force(true);
        }
    }

    private void name(boolean overwrite) throws IOException {
        if (unnamed != null) {
            unnamed.link(hidden);
        }
        if (overwrite) {
            Files.move(hidden, target, ATOMIC_MOVE);
            return;
        }
        try {
            // Unlike a rename, a link cannot replace a file that has appeared in the meantime.
            Files.createLink(target, hidden);
        } catch (FileAlreadyExistsException e) {
            throw new IOException("another file has taken its name", e);
        } catch (IOException | UnsupportedOperationException noHardLinks) {
            Files.move(hidden, target);
        }
    }

    @Override
    public void close() throws IOException {
        try (unnamed;
                channel) {
            Files.deleteIfExists(hidden);
        }
    }
}
