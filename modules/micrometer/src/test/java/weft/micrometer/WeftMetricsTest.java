package weft.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Connection;
import weft.fabric.Fabric;
import weft.fabric.Region;
import weft.fabric.Server;
import weft.fabric.Weft;
import weft.rpc.RpcClient;
import weft.rpc.RpcException;
import weft.rpc.RpcServer;

/** What Prometheus would scrape. */
class WeftMetricsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final String TCP = "{device=\"tcp\",provider=\"rsocket\"}";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final WeftMetrics metrics = new WeftMetrics();

    @BeforeEach
    void bind() {
        metrics.bindTo(registry);
    }

    @AfterEach
    void unbind() {
        metrics.close();
        assertThat(registry.scrape()).doesNotContain("weft_");
    }

    /** The value of a series, or NaN if there is none. */
    private double scrape(String series) {
        return registry.scrape()
                .lines()
                .filter(line -> line.startsWith(series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findAny()
                .orElse(Double.NaN);
    }

    private void await(String series, double least) throws InterruptedException {
        long start = System.nanoTime();
        while (!(scrape(series) >= least)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).as(series).isLessThan(PATIENCE);
            Thread.sleep(1);
        }
    }

    @Test
    void aFallbackAndItsTrafficAreCountedAndOutliveTheirFabrics() throws Exception {
        String fallbacks = "weft_fallbacks_total{device=\"tcp\",provider=\"rsocket\",reason=\"no_listener\"}";
        for (int round = 1; round <= 2; round++) {
            try (Server server = Weft.listen("rsocket+tcp://127.0.0.1:0")) {
                assertThat(scrape(fallbacks)).as("before the connection").isEqualTo(round - 1);
                FutureTask<Connection> accepting = new FutureTask<>(server::accept);
                Thread.startVirtualThread(accepting);
                try (Connection client = Weft.connect(
                                "rsocket://127.0.0.1:" + server.address().port(), PATIENCE);
                        Connection accepted = accepting.get()) {
                    client.output().write(new byte[1000]);
                    client.output().flush();
                    assertThat(accepted.input().readNBytes(1000)).hasSize(1000);
                    assertThat(scrape("weft_connections_open" + TCP)).isEqualTo(2);
                }
            }
            assertThat(scrape(fallbacks)).isEqualTo(round);
            assertThat(scrape("weft_bytes_sent_total" + TCP)).isEqualTo(1000 * round);
            assertThat(scrape("weft_bytes_received_total" + TCP)).isEqualTo(1000 * round);
            assertThat(scrape("weft_connections_open" + TCP)).isZero();
        }
    }

    @Test
    void memoryAndSleepsAreShown() throws Exception {
        try (Fabric fabric = Fabric.builder().provider("rsocket").device("shm").open()) {
            double shared = scrape("weft_process_shared_bytes");
            try (Region _ = fabric.allocate(1 << 20, Access.REMOTE_WRITE)) {
                assertThat(scrape("weft_registered_bytes{provider=\"rsocket\"}"))
                        .isEqualTo(1 << 20);
                assertThat(scrape("weft_process_shared_bytes")).isGreaterThanOrEqualTo(shared + (1 << 20));
            }
            assertThat(scrape("weft_registered_bytes{provider=\"rsocket\"}")).isZero();

            CompletionQueue queue = fabric.createQueue(1);
            Thread waker = Thread.startVirtualThread(() -> {
                while (fabric.counters().get("sleeps") == 0) {
                    LockSupport.parkNanos(1_000_000);
                }
                queue.wakeUp();
            });
            queue.await(Completions.withCapacity(1), PATIENCE.toNanos());
            waker.join();
            assertThat(fabric.counters()).containsEntry("wake_ups", 1L);
            assertThat(scrape("weft_sleeps_total{provider=\"rsocket\"}")).isPositive();
        }
    }

    @Test
    void callsAreShownWithTheirErrorsAndLatency() throws Exception {
        String provider = "{provider=\"rsocket\"}";
        String unknown = "weft_client_call_errors_total{provider=\"rsocket\",reason=\"unknown_name\"}";
        try (RpcServer server = RpcServer.listen("rsocket+shm://127.0.0.1:0")
                        .handle("slow", request -> {
                            Thread.sleep(15);
                            return request.payload();
                        })
                        .start();
                RpcClient client = RpcClient.connect(server.address().toString())) {
            client.procedure("slow").call(new byte[1]);
            assertThat(client.fabric().counters()).containsEntry("client_calls_over_10ms", 1L);
            assertThatThrownBy(() -> client.procedure("missing").call(new byte[1]))
                    .isInstanceOf(RpcException.class);

            await(unknown, 1);
            await("weft_client_calls_total" + provider, 2);
            await("weft_server_calls_over_10ms_total" + provider, 1);
            await("weft_client_call_seconds_total" + provider, 0.015);
            assertThat(scrape("weft_client_call_seconds_total" + provider))
                    .isLessThan(2.0 * (double) PATIENCE.toSeconds());
        }
    }
}
