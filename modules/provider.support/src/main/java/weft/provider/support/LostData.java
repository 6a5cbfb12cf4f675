package weft.provider.support;

import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** The closes that may have lost accepted data without the program being told. Thread-safe. */
final class LostData {
    private static final int MOST_KEPT = 64;

    private final Map<Long, FabricException> byEndpoint = new LinkedHashMap<>();
    private long connections;

    synchronized void add(long endpointId, FabricException cause) {
        connections++;
        if (byEndpoint.size() < MOST_KEPT) {
            byEndpoint.put(endpointId, cause);
        }
    }

    /** Forgets a loss that was {@linkplain #add added}, because the program has now been told. */
    synchronized void remove(long endpointId) {
        connections--;
        byEndpoint.remove(endpointId);
    }

    synchronized void throwIfAny() {
        if (connections == 0) {
            return;
        }
        String message = "data accepted on " + connections + (connections == 1 ? " connection" : " connections")
                + " may not have arrived";
        FabricException loss = byEndpoint.values().stream()
                .findFirst()
                .map(first -> new FabricException(first.reason(), message + ": " + first.getMessage(), first))
                .orElseGet(() -> new FabricException(Reason.TIMED_OUT, message + "; raise close_timeout"));
        throw new UncheckedIOException(loss.getMessage(), loss);
    }
}
