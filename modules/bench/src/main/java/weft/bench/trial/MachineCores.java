package weft.bench.trial;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.report.Distance;

/** This machine's cores. They are held by processes that spin whenever nothing else wants to run. */
public final class MachineCores implements Cores {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final long REST_MILLIS = 40;
    private static final List<String> SPIN =
            List.of("chrt", "--idle", "0", "sh", "-c", "while kill -0 $PPID; do :; done");

    private final List<BenchProcess> spinners = new ArrayList<>();

    @Override
    public Distance distance() throws InterruptedException {
        return CORES == 1 ? Distance.CLOSE : Distance.of(new CoreDistanceProbe().nanos());
    }

    /** With more than two cores, the pair that a contender runs on is unknown. */
    @Override
    public void hold() {
        try {
            while (CORES == 2 && spinners.size() < CORES) {
                spinners.add(BenchProcess.start(SPIN));
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot run chrt; install Debian's util-linux", e);
        }
    }

    @Override
    public void release() throws InterruptedException {
        spinners.forEach(BenchProcess::close);
        spinners.clear();
        Thread.sleep(REST_MILLIS);
    }
}
