package weft.cli.copy;

import java.io.IOException;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.tool.text.Text;

/**
 * The messages between the two ends of {@code weft copy}, in a {@link Dialogue}.
 *
 * <pre>
 * sender                          receiver
 * the number of files
 * for each:  name, size
 *                                 agrees
 *            bytes, their CRC-32C
 *                                 agrees, once the file is in place
 * </pre>
 *
 * The receiver may refuse at any moment, which ends the dialogue.
 */
final class CopyProtocol {
    private static final int VERSION = 1;

    private CopyProtocol() {}

    /** A disk may take any time, so only the fabric's own deadlines end a wait after the greeting. */
    static Dialogue open(CommandLink link) throws IOException {
        return Dialogue.open(link, "weft copy", VERSION, CommandLink.FOR_EVER);
    }

    static IOException failure(String action, Object file, IOException cause) {
        return new IOException("cannot " + action + " " + file + ": " + Text.reason(cause), cause);
    }
}
