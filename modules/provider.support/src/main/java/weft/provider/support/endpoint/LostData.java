package weft.provider.support.endpoint;

import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** The closes that may have lost accepted data without the program being told. Thread-safe. */
public final class LostData {
    private static final int MOST_KEPT = 64;

    private final List<FabricException> causes = new ArrayList<>();
    private long connections;

    /** Records a loss. Returns an action that forgets it again, for when the program is told in another way. */
    synchronized Runnable add(FabricException cause) {
        connections++;
        if (causes.size() < MOST_KEPT) {
            causes.add(cause);
        }
        AtomicBoolean told = new AtomicBoolean();
        return () -> {
            if (!told.getAndSet(true)) {
                remove(cause);
            }
        };
    }

    private synchronized void remove(FabricException cause) {
        connections--;
        causes.remove(cause);
    }

    public synchronized void throwIfAny() {
        if (connections == 0) {
            return;
        }
        String message = "data accepted on " + connections + (connections == 1 ? " connection" : " connections")
                + " may not have arrived";
        FabricException loss = causes.stream()
                .findFirst()
                .map(first -> new FabricException(first.reason(), message + ": " + first.getMessage(), first))
                .orElseGet(() -> new FabricException(Reason.CONNECTION_LOST, message));
        throw new UncheckedIOException(loss.getMessage(), loss);
    }
}
