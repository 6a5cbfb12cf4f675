package weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.util.List;

/** How long {@code weft cat} outlives a peer that is killed. */
final class KillCheck extends Check {
    private final List<String> weft;

    KillCheck(List<String> weft) {
        super("kill", "from kill -9 of one side until the other has reported it and exited");
        this.weft = weft;
    }

    @Override
    public boolean run(int rounds, PrintStream out) throws IOException {
        boolean met = below(out, "listener killed", millisecondsToReport(true), 1000, "ms");
        met &= below(out, "connector killed", millisecondsToReport(false), 1000, "ms");
        return met;
    }

    private double millisecondsToReport(boolean killListener) throws IOException {
        try (Child listener = Child.start(Child.with(weft, "cat", "--listen", ANY_PORT));
                Child connector = Child.start(Child.with(weft, "cat", listeningAddress(listener)))) {
            connector.process().outputWriter().append("hello\n").flush();
            listener.readLine();

            long start = System.nanoTime();
            (killListener ? listener : connector).process().toHandle().destroyForcibly();
            int status = (killListener ? connector : listener)
                    .process()
                    .onExit()
                    .join()
                    .exitValue();
            if (status != 1) {
                throw new IOException("the survivor exited with " + status + ", not 1");
            }
            return (System.nanoTime() - start) / 1e6;
        }
    }
}
