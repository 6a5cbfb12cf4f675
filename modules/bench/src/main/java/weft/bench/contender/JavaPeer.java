package weft.bench.contender;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import weft.bench.peer.Peer;
import weft.bench.peer.PeerPerf;
import weft.bench.process.BenchProcess;
import weft.bench.process.ScratchDirectory;
import weft.bench.report.Kind;
import weft.bench.report.Metric;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.PacedTrial;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/** A peer or floor that {@link PeerPerf} drives. */
public record JavaPeer(String name, Peer peer, Kind kind, boolean onOneCore) implements Contender {
    public static final JavaPeer AERON_SHARED = rival("Aeron, driver thread", Peer.AERON_SHARED);
    public static final JavaPeer AERON_INVOKED = rival("Aeron, invoked driver", Peer.AERON_INVOKED);
    public static final JavaPeer UNIX_SOCKETS = rival("JDK Unix sockets", Peer.UNIX_SOCKETS);
    public static final JavaPeer TCP = rival("JDK loopback TCP", Peer.LOOPBACK_TCP);
    public static final JavaPeer TCP_ON_ONE_CORE = new JavaPeer(TCP.name, Peer.LOOPBACK_TCP, Kind.PEER, true);
    public static final JavaPeer SSL_SOCKET = rival("JDK SSLSocket", Peer.SSL_SOCKET);
    public static final JavaPeer CONNECTION = new JavaPeer("Weft Connection", Peer.WEFT_CONNECTION, Kind.WEFT, false);
    public static final JavaPeer TWO_COPIES = floor("two-copy floor", Peer.TWO_COPIES);
    public static final JavaPeer WRITE_FLOOR = floor("one-copy floor, writing", Peer.ONE_COPY_WRITE);
    public static final JavaPeer READ_FLOOR = floor("one-copy floor, reading", Peer.ONE_COPY_READ);

    private static JavaPeer rival(String name, Peer peer) {
        return new JavaPeer(name, peer, Kind.PEER, false);
    }

    private static JavaPeer floor(String name, Peer peer) {
        return new JavaPeer(name, peer, Kind.FLOOR, false);
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) throws IOException {
        var scratch = ScratchDirectory.in(Path.of("/dev/shm"));
        List<String> command = BenchProcess.with(
                BenchProcess.java(
                        PeerPerf.class, peer, scratch.path(), effort.warmUp().toMillis()),
                arguments(test, points, effort));
        return new PacedTrial(onOneCore ? BenchProcess.onOneCore(command) : command, scratch::close);
    }

    /** How the tests are named to a peer's driver. */
    static Object[] arguments(String test, List<Point> points, Effort effort) {
        return BenchProcess.with(
                        List.of(
                                test.equals(Metric.MEDIAN.test()) ? "latency" : "flood",
                                Long.toString(effort.time().toMillis())),
                        points.stream()
                                .map(point -> point.size() + ":" + point.connections())
                                .toArray())
                .toArray();
    }
}
