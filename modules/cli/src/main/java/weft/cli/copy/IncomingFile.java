package weft.cli.copy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.util.UUID;
import weft.linux.Errno;
import weft.linux.FileStatus;
import weft.linux.OpenFile;
import weft.linux.SystemCallException;

/**
 * A file that appears whole, or not at all.
 *
 * <p>It is written without a name where the file system allows, and otherwise under a hidden one. That name follows
 * from the file's own, so the next copy removes what a killed one has left.
 *
 * @param device which file system it is on
 * @param hidden whether it has the hidden name
 * @param replaces whether it may replace another file
 */
record IncomingFile(Entry entry, OpenFile file, long device, boolean hidden, boolean replaces) {
    static IncomingFile create(Destination destination, Entry entry, boolean replaces) throws IOException {
        RawPath parent = entry.path().parent();
        OpenFile unnamed = destination.directory(parent).createUnnamed();
        return unnamed == null
                ? createHidden(destination, entry, replaces)
                : new IncomingFile(entry, unnamed, destination.device(parent), false, replaces);
    }

    static IncomingFile createHidden(Destination destination, Entry entry, boolean replaces) throws IOException {
        long device = destination.device(entry.path().parent());
        OpenFile directory = destination.directory(entry.path().parent());
        directory.remove(hiddenName(entry));
        return new IncomingFile(entry, directory.create(hiddenName(entry)), device, true, replaces);
    }

    static byte[] hiddenName(Entry entry) {
        return (".weft-" + UUID.nameUUIDFromBytes(entry.path().name().bytes()) + ".part").getBytes(US_ASCII);
    }

    /** Gives the file its name. Its bytes must be on the disk, or a crash could leave the name without them. */
    void publish(OpenFile directory) throws IOException {
        byte[] name = entry.path().name().bytes();
        if (!replaces && !hidden) {
            link(directory, name);
            return;
        }
        byte[] temporary = hiddenName(entry);
        if (!hidden) {
            directory.remove(temporary);
            file.linkAs(directory, temporary);
        }
        if (!ownsHiddenName(directory)) {
            throw new IOException("another copy is writing the same file");
        }
        try {
            if (!replaces && directory.status(name) != null) {
                throw taken();
            }
            directory.rename(temporary, name);
        } catch (IOException e) {
            directory.remove(temporary);
            throw e;
        }
    }

    private void link(OpenFile directory, byte[] name) throws IOException {
        try {
            file.linkAs(directory, name);
        } catch (SystemCallException e) {
            throw e.errno() == Errno.EEXIST ? taken() : e;
        }
    }

    private static IOException taken() {
        return new IOException("another file has taken its name");
    }

    private boolean ownsHiddenName(OpenFile directory) throws IOException {
        FileStatus named = directory.status(hiddenName(entry));
        return named != null && named.isSameFile(file.status());
    }

    /** Closes the file, which vanishes unless it has been published. */
    void close(Destination destination) {
        try (file) {
            if (hidden) {
                OpenFile directory = destination.directory(entry.path().parent());
                if (ownsHiddenName(directory)) {
                    file.close(); // NFS would keep an open file under yet another name.
                    directory.remove(hiddenName(entry));
                }
            }
        } catch (IOException _) {
            // Only the hidden name is left, and the directory cannot be changed.
        }
    }
}
