package weft.cli.copy;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weft.linux.OpenFile;

/**
 * Opens the directories below the receiver's own, one part at a time and through no link, so that nothing lands outside
 * it. The last one stays open, since its neighbours come next. Each thread needs its own.
 */
final class Destination implements AutoCloseable {
    private final OpenFile root;
    private final long rootDevice;
    private String path = "";
    private @Nullable OpenFile last;
    private long lastDevice;

    Destination(OpenFile root) throws IOException {
        this.root = root;
        this.rootDevice = root.status().device();
    }

    /** Returns a directory, which is open until the next call. The path must be empty or {@linkplain RawPath#isPlain plain}. */
    OpenFile directory(RawPath wanted) throws IOException {
        if (wanted.isEmpty()) {
            return root;
        }
        if (last != null && path.equals(wanted.text())) {
            return last;
        }
        close();
        path = "";
        OpenFile reached = root;
        for (String part : wanted.text().split("/", -1)) {
            try (OpenFile _ = last) {
                last = null;
                reached = reached.openDirectory(new RawPath(part).bytes());
                last = reached;
            }
        }
        path = wanted.text();
        lastDevice = reached.status().device();
        return reached;
    }

    /** Returns which file system a directory is on. */
    long device(RawPath wanted) throws IOException {
        directory(wanted);
        return wanted.isEmpty() ? rootDevice : lastDevice;
    }

    @Override
    public void close() {
        if (last != null) {
            last.close();
            last = null;
        }
    }
}
