package weft.cli.copy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import weft.cli.peer.CommandLink;
import weft.tool.text.Text;
import weft.tool.text.Units;

/** Counts the whole copy, and redraws one line of standard error if a person is watching. */
final class ProgressBar implements AutoCloseable {
    private static final int WIDTH = 20;
    /** A file costs about as much time as this many of its bytes. */
    private static final double BYTES_PER_ENTRY = 16 << 10;

    private static final long REDRAW_NANOS = 100_000_000;
    private static final String CLEAR_LINE = "\r\033[K";
    private static final boolean WATCHED = standardErrorIsTerminal();

    private long totalEntries;
    private long totalBytes;
    private long started;
    private long drawn;
    // These count the batches that have ended.
    private long entries;
    private long bytes;
    private long copiedFiles;
    private long copiedBytes;
    private long identicalFiles;
    /** What the current batch has read so far, to send it or to compare it. */
    private long batchBytes;

    void start(long entriesInAll, long bytesInAll) {
        totalEntries = entriesInAll;
        totalBytes = bytesInAll;
        started = System.nanoTime();
        drawn = started - REDRAW_NANOS;
    }

    void addBytes(int count) {
        batchBytes += count;
        redraw();
    }

    /** Takes back what was read to compare the files that differ, because those have yet to be sent. */
    void takeBack(List<Entry> batch, byte[] second) {
        for (int i = 0; i < batch.size(); i++) {
            if (second[i] == CopyProtocol.CONTENTS) {
                batchBytes = Math.max(batchBytes - batch.get(i).size(), 0);
            }
        }
    }

    /** Counts a batch, given what the receiver asked for in its two turns. */
    void endBatch(List<Entry> batch, byte[] first, byte[] second) {
        for (int i = 0; i < batch.size(); i++) {
            Entry entry = batch.get(i);
            entries += entry.kind() == Entry.Kind.DIRECTORY_END ? 0 : 1;
            bytes += entry.size();
            if (first[i] == CopyProtocol.CONTENTS || second[i] == CopyProtocol.CONTENTS) {
                copiedFiles++;
                copiedBytes += entry.size();
            } else if (entry.kind() == Entry.Kind.FILE) {
                identicalFiles++;
            }
        }
        batchBytes = 0;
        redraw();
    }

    private void redraw() {
        if (WATCHED && System.nanoTime() - drawn >= REDRAW_NANOS) {
            drawn = System.nanoTime();
            System.err.print(CLEAR_LINE + line(drawn - started));
            System.err.flush();
        }
    }

    /** The totals are estimates: the tree may change, and the receiver has only the sender's word for them. */
    String line(long nanos) {
        long done = bytes + batchBytes;
        double total = totalBytes + totalEntries * BYTES_PER_ENTRY;
        double part = Math.min((done + entries * BYTES_PER_ENTRY) / Math.max(total, 1), 1);
        double seconds = Math.max(nanos, 1) / 1e9;
        int filled = (int) (part * WIDTH);
        return Text.format(
                "[%s%s] %3d%% of %s, %s/s, %s left",
                "#".repeat(filled),
                " ".repeat(WIDTH - filled),
                (int) (part * 100),
                Units.roundSize(totalBytes),
                Units.roundSize((long) (done / seconds)),
                part == 0 || seconds < 0.1 ? "-:--" : clock((long) Math.ceil(seconds * (1 - part) / part)));
    }

    private static String clock(long seconds) {
        return seconds < 3600
                ? Text.format("%d:%02d", seconds / 60, seconds % 60)
                : Text.format("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }

    /** Prints a line to standard error, in the bar's place. */
    void say(String line) {
        close();
        System.err.println(Text.printable(line));
    }

    String summary(String verb, CommandLink link) {
        return verb + " " + copiedFiles + (copiedFiles == 1 ? " file, " : " files, ") + Units.roundSize(copiedBytes)
                + ", over " + link.device() + (link.isEncrypted() ? " with TLS" : "")
                + (identicalFiles == 0 ? "" : "; skipped " + identicalFiles + " identical");
    }

    @Override
    public void close() {
        if (WATCHED) {
            System.err.print(CLEAR_LINE);
            System.err.flush();
        }
    }

    /** The JDK can tell only whether input and output are a terminal. */
    private static boolean standardErrorIsTerminal() {
        try {
            String file = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return file.startsWith("/dev/pts/") || file.startsWith("/dev/tty");
        } catch (IOException _) {
            return false;
        }
    }
}
