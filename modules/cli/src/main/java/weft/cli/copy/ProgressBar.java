package weft.cli.copy;

import java.io.Console;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import weft.tool.text.Text;
import weft.tool.text.Units;

/** Redraws one line of standard error as a file moves, if a person is watching. */
final class ProgressBar implements AutoCloseable {
    private static final int WIDTH = 20;
    private static final int NAME_WIDTH = 20;
    private static final long REDRAW_NANOS = 100_000_000;
    private static final String CLEAR_LINE = "\r\033[K";
    private static final boolean WATCHED = standardErrorIsTerminal();

    private final PrintStream terminal = System.err;
    private final String name;
    private final long total;
    private final long started = System.nanoTime();
    private long drawn = started - REDRAW_NANOS;

    ProgressBar(String name, long total) {
        this.name = Text.printable(name);
        this.total = total;
    }

    void show(long done) {
        long now = System.nanoTime();
        if (WATCHED && now - drawn >= REDRAW_NANOS) {
            drawn = now;
            terminal.print(CLEAR_LINE + line(done, now - started));
            terminal.flush();
        }
    }

    private String line(long done, long nanos) {
        double part = total == 0 ? 1 : (double) done / total;
        int filled = (int) (part * WIDTH);
        return Text.format(
                "%s [%s%s] %3d%% of %s, %s/s",
                name.substring(0, Math.min(name.length(), NAME_WIDTH)),
                "#".repeat(filled),
                " ".repeat(WIDTH - filled),
                (int) (part * 100),
                Units.roundSize(total),
                Units.roundSize((long) (done * 1e9 / Math.max(nanos, 1))));
    }

    @Override
    public void close() {
        if (WATCHED) {
            terminal.print(CLEAR_LINE);
            terminal.flush();
        }
    }

    /** The JDK can tell only whether input and output are a terminal, so Linux is asked first. */
    private static boolean standardErrorIsTerminal() {
        try {
            String file = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return file.startsWith("/dev/pts/") || file.startsWith("/dev/tty");
        } catch (IOException e) {
            return Optional.ofNullable(System.console())
                    .filter(Console::isTerminal)
                    .isPresent();
        }
    }
}
