package weft.bench.row;

import java.io.IOException;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;

/** How long {@code weft cat} outlives a peer that is killed. */
public final class KillCheck extends Check {
    private final List<String> weft;

    public KillCheck(List<String> weft) {
        super("kill", "from kill -9 of one side until the other has reported it and exited");
        this.weft = weft;
    }

    @Override
    List<Finding> run() throws IOException {
        return List.of(
                new Finding("listener killed", millisecondsToReport(true), 1000, "ms"),
                new Finding("connector killed", millisecondsToReport(false), 1000, "ms"));
    }

    private double millisecondsToReport(boolean killListener) throws IOException {
        try (BenchProcess listener = BenchProcess.start(BenchProcess.with(weft, "cat", "--listen", ANY_PORT));
                BenchProcess connector =
                        BenchProcess.start(BenchProcess.with(weft, "cat", listeningAddress(listener)))) {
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
