package weft.device.shm;

import java.io.IOException;
import java.util.List;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;

/** Maps the files that came with a message, and closes them. */
final class Arrivals {
    private Arrivals() {}

    static Channel channel(UnixMessage inbox) throws IOException {
        int file = inbox.takeDescriptor();
        if (file < 0) {
            throw inbox.lostDescriptors()
                    ? new SystemCallException("recvmsg", Errno.EMFILE)
                    : new IOException("a greeting brought no shared memory");
        }
        try {
            return Channel.join(file);
        } finally {
            Linux.close(file);
        }
    }

    /** A window replaces any with the same index, so the list is bounded. One that we lack the means for is left out. */
    static void addWindows(Message message, UnixMessage inbox, List<Window> windows) throws IOException {
        for (Message.Grant grant : message.grants) {
            int file = inbox.takeDescriptor();
            if (file < 0 && inbox.lostDescriptors()) {
                return;
            }
            try {
                Window window = Window.map(grant, file);
                for (int i = windows.size() - 1; i >= 0; i--) {
                    if (windows.get(i).index == window.index) {
                        windows.remove(i).unmap();
                    }
                }
                windows.add(window);
            } catch (SystemCallException _) {
                // The ring reaches the region too.
            } finally {
                Linux.close(file);
            }
        }
    }
}
