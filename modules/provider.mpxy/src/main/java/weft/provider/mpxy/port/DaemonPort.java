package weft.provider.mpxy.port;

import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.WorkQueue;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.runtime.DaemonRuntime;

/** One adapter, with the work queue for all clients' queue pairs and the exchange that connects them. */
public final class DaemonPort {
    private static final int DRAIN_ROUNDS = 4096;

    public final int id;
    public final String device;
    public final Adapter adapter;
    public final WorkQueue queue;

    private final DaemonRuntime runtime;
    private final McmExchange.Unmatched unmatched;
    private @Nullable McmExchange exchange;

    DaemonPort(DaemonRuntime runtime, McmExchange.Unmatched unmatched, int id, String device, Adapter adapter)
            throws DeviceException {
        this.runtime = runtime;
        this.unmatched = unmatched;
        this.id = id;
        this.device = device;
        this.adapter = adapter;
        this.queue = adapter.createWorkQueue(runtime.lock, runtime::wakeUp);
    }

    /** Creates the exchange on first use, and again if its datagram queue pair has failed. */
    public McmExchange exchange() throws DeviceException {
        if (exchange == null || exchange.datagrams.isBroken()) {
            McmExchange fresh = new McmExchange(runtime, this, unmatched);
            if (exchange != null) {
                exchange.close();
            }
            exchange = fresh;
        }
        return exchange;
    }

    public int sendDepth() {
        return depth(Option.PROXY_TX_DEPTH);
    }

    public int receiveDepth() {
        return depth(Option.PROXY_RX_DEPTH);
    }

    int depth(Option option) {
        return Math.min(runtime.config.get(option), adapter.limits().queueDepth());
    }

    public int longestMessage() {
        return Math.min(
                runtime.config.get(Option.MAX_MESSAGE_MB) << 20,
                adapter.limits().message());
    }

    int poll() {
        int work = queue.poll();
        return exchange == null ? work : work + exchange.serve();
    }

    /** Delivers all completions that the device holds. Call this before acting on a disconnect. */
    public void drain() {
        for (int round = 0; round < DRAIN_ROUNDS && queue.poll() > 0; round++) {}
    }

    boolean arm() {
        return (exchange == null || !exchange.datagrams.hasInput()) && queue.arm();
    }

    boolean isQuiet() {
        return exchange == null || exchange.isQuiet();
    }

    void close() {
        if (exchange != null) {
            exchange.close();
        }
        queue.close();
    }
}
