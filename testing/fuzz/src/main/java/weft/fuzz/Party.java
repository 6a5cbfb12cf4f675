package weft.fuzz;

import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.provider.mpxy.MpxyProvider;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.daemon.SimulatedDaemon;

/** One fabric in a conversation. It keeps the books on its operations, each of which must complete once, within its buffer. */
final class Party {
    private static final Settings SETTINGS = Settings.of(Map.of(
            "rsocket.mem_default", "4096",
            "rsocket.wmem_default", "4096",
            "rsocket.sqsize_default", "16",
            "rsocket.rqsize_default", "16",
            "o2ib.peer_credits", "4"));
    private static final Config DAEMON = Config.parse(
            "fuzz", "mcm_depth 16\nproxy_tx_depth 8\nproxy_rx_depth 8\nmcm_req_timeout_ms 100\nmcm_retry_count 3");

    final Fabric fabric;
    final CompletionQueue queue;
    int successes;
    long lastSource;

    private final Completions batch = Completions.withCapacity(16);
    private final Map<Long, Integer> pending = new HashMap<>();
    private long contexts;

    /** Posts an operation on a buffer, or declines. */
    interface Poster {
        boolean post(MemorySegment buffer, long offset, int length, long context);
    }

    Party(FabricProvider provider, DeviceProvider device) throws IOException {
        FabricContext context = new FabricContext(List.of(device), true, SETTINGS);
        if (provider instanceof MpxyProvider mpxy) {
            SimulatedDaemon daemon = new SimulatedDaemon(device, SETTINGS, DAEMON, _ -> {});
            fabric = mpxy.open(context, daemon.connect(), daemon::close);
        } else {
            fabric = provider.open(context);
        }
        queue = fabric.createQueue(32);
    }

    void post(int length, Poster poster) {
        if (poster.post(MemorySegment.ofArray(new byte[length]), 0, length, ++contexts)) {
            pending.put(contexts, length);
        }
    }

    void reap() {
        for (int count; (count = queue.poll(batch)) > 0; ) {
            for (int i = 0; i < count; i++) {
                Integer room = pending.remove(batch.context(i));
                require(room != null, "one completion for each operation", "another for " + batch.context(i));
                int length = batch.length(i);
                require(
                        length >= 0
                                && (length <= Objects.requireNonNull(room) || batch.kind(i) == CompletionKind.NOTIFIED),
                        "a length of at most " + room,
                        length);
                if (batch.kind(i) != CompletionKind.FAILED) {
                    successes++;
                    lastSource = batch.source(i);
                }
            }
        }
    }

    /** For when its endpoints have been closed. */
    void finish() {
        reap();
        require(pending.isEmpty(), "every operation to complete", pending);
        try {
            fabric.close();
        } catch (UncheckedIOException e) {
            // A rewritten peer can fail a close, and the fabric must then say so.
            require(e.getCause() instanceof FabricException, "a report of lost data", e);
        }
    }
}
