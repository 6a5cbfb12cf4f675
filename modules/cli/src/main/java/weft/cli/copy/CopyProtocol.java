package weft.cli.copy;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.Arrays;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.linux.Errno;
import weft.linux.FileStatus;
import weft.linux.SystemCallException;
import weft.tool.text.Text;

/**
 * The messages between the two ends of {@code weft copy}, in the encoding of a {@link Dialogue}.
 *
 * <pre>
 * sender                                receiver
 *                                       the identity of its directory
 * the total of entries, and of bytes
 * for each batch:
 *     a count, and that many entries
 *                                       agrees: a byte for each, which asks for nothing, its digest or its contents
 *     each SHA-256 digest that was asked for; each file's bytes and their CRC-32C
 *                                       if it asked for digests, asks again for the files that differ
 *     those files
 * a count of 0
 *                                       agrees, once everything is on the disk
 * </pre>
 *
 * Only one side speaks at a time, so neither can block the other. The receiver may refuse at any moment, which ends the
 * dialogue.
 */
final class CopyProtocol {
    static final int LARGEST_BATCH = 1024;
    static final byte NOTHING = 0;
    static final byte DIGEST = 1;
    static final byte CONTENTS = 2;

    private static final int VERSION = 2;

    private CopyProtocol() {}

    /** A disk may take any time, so only the fabric's own deadlines end a wait after the greeting. */
    static Dialogue open(CommandLink link) throws IOException {
        return Dialogue.open(link, "weft copy", VERSION, CommandLink.FOR_EVER);
    }

    static boolean asksForDigests(byte[] requests) {
        for (byte request : requests) {
            if (request == DIGEST) {
                return true;
            }
        }
        return false;
    }

    /** Names a directory among all hosts, so that a sender can leave out the one that it is copying into. */
    static String identityOf(FileStatus directory) {
        return Boot.ID + "/" + directory.device() + "/" + directory.inode();
    }

    static IOException failure(String action, RawPath file, IOException cause) {
        String why = cause instanceof SystemCallException e ? Errno.describe(e.errno()) : Text.reason(cause);
        return new IOException("cannot " + action + " '" + file + "': " + why, cause);
    }

    private static final class Boot {
        static final String ID = read();

        private static String read() {
            try (var id = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
                return Integer.toHexString(Arrays.hashCode(id.readAllBytes()));
            } catch (IOException _) {
                return Long.toHexString(System.nanoTime()); // No other process will match this.
            }
        }
    }
}
