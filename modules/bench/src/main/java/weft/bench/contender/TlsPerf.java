package weft.bench.contender;

import java.io.IOException;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.process.ScratchDirectory;
import weft.bench.process.SelfSigned;
import weft.bench.report.Kind;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.PacedTrial;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/** Runs {@code weft perf} under mutual TLS. */
public record TlsPerf(WeftPerf plain) implements Contender {
    @Override
    public String name() {
        return plain.name() + ", TLS";
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) throws IOException {
        var scratch = ScratchDirectory.temporary();
        List<String> options =
                new SelfSigned(scratch.path()).create("127.0.0.1").options();
        List<String> command = BenchProcess.with(plain.command(test, points, effort), "--paced");
        return new PacedTrial(BenchProcess.with(command, options.toArray()), scratch::close);
    }

    @Override
    public Kind kind() {
        return Kind.WEFT;
    }
}
