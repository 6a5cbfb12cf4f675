package weft.provider.mpxy.daemon;

import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.WorkQueue;
import weft.provider.mpxy.config.Option;

/** One adapter: the queue for all clients' queue pairs on it, and the exchange that connects them. */
final class Port {
    private static final int DRAIN_ROUNDS = 4096;

    final int id;
    final String device;
    final Adapter adapter;
    final WorkQueue queue;

    private final Daemon daemon;
    private @Nullable Exchange exchange;

    Port(Daemon daemon, int id, String device, Adapter adapter) throws DeviceException {
        this.daemon = daemon;
        this.id = id;
        this.device = device;
        this.adapter = adapter;
        this.queue = adapter.createWorkQueue(daemon.lock(), daemon::wakeUp);
    }

    /** Made on first use, and again if the adapter has broken its queue pair. */
    Exchange exchange() throws DeviceException {
        if (exchange == null || exchange.isBroken()) {
            Exchange fresh = new Exchange(daemon, this);
            if (exchange != null) {
                exchange.close();
            }
            exchange = fresh;
        }
        return exchange;
    }

    int sendDepth() {
        return Math.min(
                daemon.config.get(Option.PROXY_TX_DEPTH), adapter.limits().queueDepth());
    }

    int receiveDepth() {
        return Math.min(
                daemon.config.get(Option.PROXY_RX_DEPTH), adapter.limits().queueDepth());
    }

    int longestMessage() {
        return Math.min(
                daemon.config.get(Option.MAX_MESSAGE_MB) << 20, adapter.limits().message());
    }

    int poll() {
        int work = queue.poll();
        return exchange == null ? work : work + exchange.serve();
    }

    /** Delivers all that the device holds, as before judging a hang-up. */
    void drain() {
        for (int round = 0; round < DRAIN_ROUNDS && queue.poll() > 0; round++) {}
    }

    boolean arm() {
        return (exchange == null || !exchange.hasInput()) && queue.arm();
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
