package weft.bench;

import static weft.bench.contender.JavaPeer.AERON_INVOKED;
import static weft.bench.contender.JavaPeer.AERON_SHARED;
import static weft.bench.contender.JavaPeer.READ_FLOOR;
import static weft.bench.contender.JavaPeer.SSL_SOCKET;
import static weft.bench.contender.JavaPeer.TCP;
import static weft.bench.contender.JavaPeer.TCP_ON_ONE_CORE;
import static weft.bench.contender.JavaPeer.TWO_COPIES;
import static weft.bench.contender.JavaPeer.UNIX_SOCKETS;
import static weft.bench.contender.JavaPeer.WRITE_FLOOR;
import static weft.bench.report.Metric.BANDWIDTH;
import static weft.bench.report.Metric.CONNECT;
import static weft.bench.report.Metric.MEDIAN;
import static weft.bench.report.Metric.RATE;
import static weft.bench.report.Metric.START;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import weft.bench.contender.JavaPeer;
import weft.bench.contender.Libfabric;
import weft.bench.contender.StartUp;
import weft.bench.contender.TlsPerf;
import weft.bench.contender.Ucx;
import weft.bench.contender.WeftPerf;
import weft.bench.peer.Peer;
import weft.bench.process.BenchProcess;
import weft.bench.report.Kind;
import weft.bench.report.Metric;
import weft.bench.row.CatCheck;
import weft.bench.row.CloseCheck;
import weft.bench.row.Comparison;
import weft.bench.row.CopyCheck;
import weft.bench.row.IdleCheck;
import weft.bench.row.KillCheck;
import weft.bench.row.MemoryCheck;
import weft.bench.row.PacedCheck;
import weft.bench.row.RecoveryCheck;
import weft.bench.row.Row;
import weft.bench.row.SharedFileCheck;
import weft.bench.row.Sweep;
import weft.bench.row.TlsHostsCheck;
import weft.bench.trial.Contender;
import weft.bench.trial.Point;
import weft.bench.trial.Reading;

/** Every row of the report, with its target. Contenders run in the order in which they are first named. */
final class Catalogue {
    private static final Point SMALL = Point.of(64);
    private static final Point LARGE = Point.of(64 << 10);
    private static final Point BULK = Point.of(1 << 20);
    private static final List<Point> SIZES = Stream.of(8, 64, 512, 4 << 10, 16 << 10, 64 << 10, 1 << 20, 4 << 20)
            .map(Point::of)
            .toList();
    private static final List<Point> CONNECTIONS =
            Stream.of(1, 8, 64, 256, 1000).map(SMALL::over).toList();

    private static final Contender STREAM_LAT = new Ucx("stream_lat");
    private static final Contender STREAM_BW = new Ucx("stream_bw");
    private static final Contender TAG_LAT = new Ucx("tag_lat");
    private static final Contender TAG_BW = new Ucx("tag_bw");
    private static final Contender PUT_BW = new Ucx("ucp_put_bw");
    private static final Contender GET = new Ucx("ucp_get");
    private static final Contender LIBFABRIC = new Libfabric();
    private static final Contender[] OTHER_PEERS = {AERON_INVOKED, LIBFABRIC, UNIX_SOCKETS};

    private final List<String> weft;
    private final WeftPerf rsocket;
    private final WeftPerf scm;
    private final List<Row> rows = new ArrayList<>();

    private Catalogue(List<String> weft) {
        this.weft = weft;
        this.rsocket = shm("rsocket");
        this.scm = shm("scm");
    }

    static List<Row> rows(List<String> weft) throws IOException {
        var catalogue = new Catalogue(weft);
        catalogue.latency();
        catalogue.rate();
        catalogue.bandwidth();
        catalogue.remoteAccess();
        catalogue.calls();
        catalogue.setUp();
        catalogue.besideTcp();
        catalogue.sweeps();
        catalogue.rows.addAll(List.of(new IdleCheck(), new CloseCheck(), new KillCheck(weft), new CatCheck(weft)));
        catalogue.rows.addAll(List.of(new CopyCheck(weft, false), new CopyCheck(weft, true), new TlsHostsCheck()));
        catalogue.rows.addAll(List.of(
                new RecoveryCheck(),
                new PacedCheck("paced", "One request a millisecond", Duration.ofMillis(1), false),
                new PacedCheck(
                        "paced-one-core",
                        "One request a millisecond, both processes on one core",
                        Duration.ofMillis(1),
                        true),
                new PacedCheck(
                        "one-core-cpu", "Requests back to back, both processes on one core", Duration.ZERO, true),
                new MemoryCheck()));
        return List.copyOf(catalogue.rows);
    }

    private void latency() {
        latency("rsocket", "64 B on a stream, one way", rsocket, STREAM_LAT);
        latency("scm", "64 B messages, one way", scm, TAG_LAT);
        add("o2ib-latency", "64 B messages, one way", shm("o2ib"), MEDIAN, SMALL)
                .target(1.25, TAG_LAT);
    }

    private void latency(String provider, String title, Contender ours, Contender ucx) {
        add(provider + "-latency", title, ours, MEDIAN, SMALL)
                .target(0.8, ucx)
                .target(1, OTHER_PEERS)
                .beside(TWO_COPIES)
                .tailTarget(1, ucx)
                .tailTarget(1.1, AERON_INVOKED)
                .tailTarget(1, LIBFABRIC, UNIX_SOCKETS);
        add(provider + "-among-idle", "64 B on one connection among 1,000 idle", ours, MEDIAN, SMALL.among(1000))
                .target(1.2, "one alone", new Reading(ours, MEDIAN, SMALL));
    }

    private void rate() {
        batched("message-rate", shm("rsocket", "--kind=message", "--batch=64"));
        batched("scm-batched-rate", shm("scm", "--batch=64"));
        single("scm-rate", shm("scm", "--batch=1"));
        single("rsocket-message-rate", shm("rsocket", "--kind=message", "--batch=1"));
        String posted = "64 B messages with send, receive and completions";
        add("scm-posted-rate", posted, shm("scm", "--batch=1", "--completions"), RATE, SMALL)
                .target(1.5, TAG_BW);
        add("rsocket-posted-rate", posted, shm("rsocket", "--kind=message", "--batch=1", "--completions"), RATE, SMALL)
                .target(1.5, TAG_BW);
        add("rsocket-rate", "64 B on a stream, one write each", rsocket, RATE, SMALL)
                .target(1.25, AERON_INVOKED, AERON_SHARED)
                .beside(STREAM_BW);
        add("connection-rate", "64 B writes of a blocking Connection", JavaPeer.CONNECTION, RATE, SMALL)
                .target(1.5, TAG_BW, STREAM_BW);
    }

    private void single(String name, Contender ours) {
        add(name, "64 B messages, one trySend each", ours, RATE, SMALL)
                .target(1.25, AERON_INVOKED, AERON_SHARED)
                .beside(TAG_BW, TWO_COPIES);
    }

    private void batched(String name, Contender ours) {
        add(name, "64 B messages; Weft posts 64 at a time, the peers singly", ours, RATE, SMALL)
                .target(1.5, TAG_BW)
                .target(1, AERON_INVOKED, AERON_SHARED)
                .beside(LIBFABRIC, UNIX_SOCKETS, TWO_COPIES);
    }

    private void bandwidth() {
        stream("rsocket-bandwidth", "64 KiB on a stream", LARGE);
        stream("rsocket-bulk", "1 MiB on a stream", BULK);
        add("o2ib-bandwidth", "1 MiB messages, into a region with REMOTE_WRITE", shm("o2ib"), BANDWIDTH, BULK)
                .target(1, TAG_BW);
    }

    private void stream(String name, String title, Point point) {
        add(name, title, rsocket, BANDWIDTH, point)
                .or(0.9, TWO_COPIES)
                .target(1.25, STREAM_BW, TAG_BW)
                .target(1.25, OTHER_PEERS)
                .target(1.25, AERON_SHARED);
    }

    private void remoteAccess() {
        add("scm-write", "64 KiB remote writes", shm("scm", "--op=write"), BANDWIDTH, LARGE)
                .target(0.95, WRITE_FLOOR)
                .target(0.9, PUT_BW)
                .atAnyDistance();
        add("scm-read", "64 KiB remote reads", shm("scm", "--op=read"), BANDWIDTH, LARGE)
                .target(0.95, READ_FLOOR)
                .beside(GET)
                .atAnyDistance();
    }

    private void calls() {
        add(
                        "call-latency",
                        "A 64 B call to an inline handler, halved as a message's round trip is",
                        rpc(Peer.WEFT_INLINE),
                        MEDIAN,
                        SMALL)
                .target(2, "Weft's own messages", new Reading(scm, MEDIAN, SMALL))
                .target(0.033, grpc(Peer.GRPC_INLINE));
        add(
                        "call-rate",
                        "64 B calls, 64 in flight, beside Aeron's messages one way",
                        rpc(Peer.WEFT_PIPELINED),
                        RATE,
                        SMALL)
                .target(0.2, AERON_INVOKED)
                .beside(grpc(Peer.GRPC_PIPELINED));
        add("call-threads", "64 B calls from 16 threads, to default handlers", rpc(Peer.WEFT_THREADED), RATE, SMALL)
                .target(5, grpc(Peer.GRPC_THREADED))
                .atAnyDistance();
        add("call-file", "A 1 MiB value from a mapped file, one call at a time", rpc(Peer.WEFT_FILE), BANDWIDTH, BULK)
                .target(0.7, READ_FLOOR)
                .target(5, grpc(Peer.GRPC_FILE))
                .atAnyDistance();
        rows.add(new SharedFileCheck());
    }

    private static Contender rpc(Peer pattern) {
        return new JavaPeer("Weft rpc", pattern, Kind.WEFT, false);
    }

    private static Contender grpc(Peer pattern) {
        return new JavaPeer("gRPC-java on loopback TCP", pattern, Kind.PEER, false);
    }

    private void setUp() throws IOException {
        var info = new StartUp("weft info", Kind.WEFT, BenchProcess.with(weft, "info"));
        add("start-up", "weft info from the image, until it has exited", info, START, Point.of(0))
                .target(3, StartUp.emptyProgram())
                .atAnyDistance();
        var few = new Reading(scm.named("Weft scm, 500"), CONNECT, Point.of(0).over(500));
        add(
                        "scm-connect",
                        "5,000 connections asked for at once",
                        scm,
                        CONNECT,
                        Point.of(0).over(5000))
                .target(0.8, "500 at once", few)
                .atAnyDistance();
    }

    private void besideTcp() throws IOException {
        var oneCore = WeftPerf.of(BenchProcess.onOneCore(weft), "rsocket", "shm");
        var overTcp = WeftPerf.of(weft, "rsocket", "tcp");
        add("one-core-latency", "64 B on a stream, both processes on one core", oneCore, MEDIAN, SMALL)
                .target(1, TCP_ON_ONE_CORE)
                .atAnyDistance();
        add("one-core-bandwidth", "64 KiB on a stream, both processes on one core", oneCore, BANDWIDTH, LARGE)
                .target(1, TCP_ON_ONE_CORE)
                .atAnyDistance();
        add("tcp-latency", "64 B on a stream over the tcp device", overTcp, MEDIAN, SMALL)
                .target(1, TCP)
                .atAnyDistance();
        add("tcp-bandwidth", "64 KiB on a stream over the tcp device", overTcp, BANDWIDTH, LARGE)
                .target(0.9, TCP)
                .atAnyDistance();
        add("tls-bandwidth", "64 KiB on a stream, under TLS", new TlsPerf(rsocket), BANDWIDTH, LARGE)
                .target(1.2, SSL_SOCKET)
                .atAnyDistance();
        add("mpxy-latency", "64 B messages through the daemon", shm("mpxy"), MEDIAN, SMALL)
                .target(1.5, TCP)
                .atAnyDistance();
        add("mpxy-bandwidth", "1 MiB messages through the daemon", shm("mpxy"), BANDWIDTH, BULK)
                .target(0.5, scm);
    }

    private void sweeps() {
        sweep("latency", "Median latency, one way", MEDIAN, SIZES)
                .of(rsocket, scm, TAG_LAT)
                .of(OTHER_PEERS)
                .of(TWO_COPIES);
        sweep("bandwidth", "Bandwidth, one message a call", BANDWIDTH, SIZES)
                .of(rsocket, scm, TAG_BW)
                .of(OTHER_PEERS)
                .of(AERON_SHARED, TWO_COPIES);
        sweep("write", "Remote writes", BANDWIDTH, SIZES).of(shm("scm", "--op=write"), PUT_BW, WRITE_FLOOR);
        sweep("read", "Remote reads", BANDWIDTH, SIZES).of(shm("scm", "--op=read"), GET, READ_FLOOR);
        sweep("connections-latency", "Median latency of 64 B, with connections taking turns", MEDIAN, CONNECTIONS)
                .of(scm.named("Weft scm, one queue"), AERON_INVOKED)
                .upTo(Libfabric.MOST_PEERS, LIBFABRIC);
        sweep("connections-rate", "Rate of 64 B, one post each, with connections taking turns", RATE, CONNECTIONS)
                .of(shm("scm", "--batch=1").named("Weft scm, one queue"), AERON_INVOKED)
                .upTo(Libfabric.MOST_PEERS, LIBFABRIC);
    }

    private WeftPerf shm(String provider, String... options) {
        return WeftPerf.of(weft, provider, "shm", options);
    }

    private Comparison add(String name, String title, Contender ours, Metric metric, Point point) {
        var comparison = new Comparison(name, title, new Reading(ours, metric, point));
        rows.add(comparison);
        return comparison;
    }

    private Sweep sweep(String name, String title, Metric metric, List<Point> points) {
        var sweep = new Sweep("sweep-" + name, title, metric, points);
        rows.add(sweep);
        return sweep;
    }
}
