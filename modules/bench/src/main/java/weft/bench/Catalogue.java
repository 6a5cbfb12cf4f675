package weft.bench;

import static weft.bench.Comparison.Rival.target;
import static weft.bench.Comparison.Rival.yardstick;
import static weft.bench.Metric.BANDWIDTH;
import static weft.bench.Metric.CONNECT;
import static weft.bench.Metric.LATENCY;
import static weft.bench.Metric.RATE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import weft.bench.Comparison.Rival;

/** Every row of the report, with its target. */
final class Catalogue {
    private static final int SMALL = 64;
    private static final int LARGE = 64 << 10;
    private static final int BULK = 1 << 20;

    private final WeftPerf weft;
    private final List<Row> rows = new ArrayList<>();

    private Catalogue(WeftPerf weft) {
        this.weft = weft;
    }

    static List<Row> rows(List<String> weft) throws IOException {
        var catalogue = new Catalogue(new WeftPerf(weft));
        catalogue.rsocket();
        catalogue.rows.addAll(List.of(new IdleCheck(), new CloseCheck(), new KillCheck(weft), new CatCheck(weft)));
        catalogue.tcp();
        catalogue.scm();
        catalogue.o2ib();
        catalogue.mpxy();
        return List.copyOf(catalogue.rows);
    }

    private void rsocket() throws IOException {
        String route = "rsocket+shm";
        add(
                "rsocket-latency",
                "64 B on a stream, one way",
                route,
                LATENCY,
                weft.test(route, LATENCY, SMALL),
                target(1, Ucx.test("stream_lat", LATENCY, SMALL)),
                yardstick(tcp(LATENCY, SMALL)),
                yardstick(floor(Floor.Kind.CACHE_LINE, SMALL)));
        add(
                "rsocket-bandwidth",
                "64 KiB on a stream",
                route,
                BANDWIDTH,
                weft.test(route, BANDWIDTH, LARGE),
                target(1, Ucx.test("stream_bw", BANDWIDTH, LARGE)),
                yardstick(tcp(BANDWIDTH, LARGE)),
                yardstick(floor(Floor.Kind.TWO_COPIES, LARGE)));
        add(
                "rsocket-rate",
                "64 B on a stream, one write each",
                route,
                RATE,
                weft.test(route, RATE, SMALL),
                yardstick(Ucx.test("stream_bw", RATE, SMALL)));
        add(
                "one-core-latency",
                "64 B, both processes on one core",
                route,
                LATENCY,
                weft.onOneCore().test(route, LATENCY, SMALL),
                target(1, tcpOnOneCore(LATENCY, SMALL)));
        add(
                "one-core-bandwidth",
                "64 KiB, both processes on one core",
                route,
                BANDWIDTH,
                weft.onOneCore().test(route, BANDWIDTH, LARGE),
                target(1, tcpOnOneCore(BANDWIDTH, LARGE)));
    }

    private void tcp() {
        String route = "rsocket+tcp";
        add(
                "tcp-latency",
                "64 B on a stream over the tcp device, one way",
                route,
                LATENCY,
                weft.test(route, LATENCY, SMALL),
                target(1, tcp(LATENCY, SMALL)));
        add(
                "tcp-bandwidth",
                "64 KiB on a stream over the tcp device",
                route,
                BANDWIDTH,
                weft.test(route, BANDWIDTH, LARGE),
                target(0.9, tcp(BANDWIDTH, LARGE)));
    }

    private void scm() {
        String route = "scm+shm";
        add(
                "scm-latency",
                "64 B messages, one way",
                route,
                LATENCY,
                weft.test(route, LATENCY, SMALL),
                target(1, Ucx.test("tag_lat", LATENCY, SMALL)),
                yardstick(floor(Floor.Kind.CACHE_LINE, SMALL)));
        add(
                "scm-rate",
                "64 B messages, one post each",
                route,
                RATE,
                weft.test(route, RATE, SMALL, "--batch=1"),
                target(1, Ucx.test("tag_bw", RATE, SMALL)));
        add(
                "scm-batched-rate",
                "64 B messages, which Weft posts 16 at a time and UCX singly",
                route,
                RATE,
                weft.test(route, RATE, SMALL, "--batch=16"),
                target(1, Ucx.test("tag_bw", RATE, SMALL)));
        add(
                "scm-write",
                "64 KiB remote writes",
                route,
                BANDWIDTH,
                weft.test(route, BANDWIDTH, LARGE, "--op=write"),
                target(0.9, Ucx.test("ucp_put_bw", BANDWIDTH, LARGE)),
                yardstick(floor(Floor.Kind.ONE_COPY, LARGE)));
        add(
                "scm-connect",
                "connections asked for at once; time is linear while the ratio is near 1",
                route,
                CONNECT,
                weft.test(route, CONNECT, 1, "--connections=5000").named("Weft, 5,000"),
                target(0.8, weft.test(route, CONNECT, 1, "--connections=500").named("Weft, 500")));
    }

    private void o2ib() {
        String route = "o2ib+shm";
        add(
                "o2ib-latency",
                "64 B messages, one way",
                route,
                LATENCY,
                weft.test(route, LATENCY, SMALL),
                target(1.25, Ucx.test("tag_lat", LATENCY, SMALL)));
        add(
                "o2ib-bandwidth",
                "1 MiB messages",
                route,
                BANDWIDTH,
                weft.test(route, BANDWIDTH, BULK),
                target(1, Ucx.test("tag_bw", BANDWIDTH, BULK)),
                yardstick(floor(Floor.Kind.ONE_COPY, BULK)));
    }

    private void mpxy() {
        String route = "mpxy+shm";
        add(
                "mpxy-latency",
                "64 B messages through the daemon, one way",
                route,
                LATENCY,
                weft.test(route, LATENCY, SMALL),
                target(1.5, tcp(LATENCY, SMALL)));
        add(
                "mpxy-bandwidth",
                "1 MiB messages through the daemon",
                route + "+scm",
                BANDWIDTH,
                weft.test(route, BANDWIDTH, BULK),
                target(0.5, weft.test("scm+shm", BANDWIDTH, BULK)));
    }

    private void add(String name, String title, String needs, Metric metric, Contender ours, Rival... rivals) {
        rows.add(new Comparison(name, title, Set.of(needs.split("\\+", -1)), metric, ours, List.of(rivals)));
    }

    private static Contender tcp(Metric metric, int size) {
        return Contender.printing("JDK loopback TCP", Child.java(LoopbackTcp.class, metric, size));
    }

    private static Contender tcpOnOneCore(Metric metric, int size) throws IOException {
        return Contender.printing("JDK loopback TCP", Child.onOneCore(Child.java(LoopbackTcp.class, metric, size)));
    }

    private static Contender floor(Floor.Kind kind, int size) {
        return Contender.printing(
                "floor: " + kind.name().toLowerCase(Locale.ROOT).replace('_', ' '),
                Child.java(Floor.class, kind, size));
    }
}
