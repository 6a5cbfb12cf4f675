package weft.fabric;

import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A counted reference to the fabric that all blocking connections with the same provider, device and settings share. The first
 * lease opens the fabric, and closing the last lease closes it. Thread-safe.
 */
final class FabricLease implements AutoCloseable {
    private static final Map<List<Object>, Shared> OPEN = new HashMap<>();

    private final Shared shared;
    private boolean returned;

    private static final class Shared {
        final List<Object> key;
        final Fabric fabric;
        int leases;

        Shared(List<Object> key, Fabric fabric) {
            this.key = key;
            this.fabric = fabric;
        }
    }

    private FabricLease(Shared shared) {
        this.shared = shared;
        shared.leases++;
    }

    /** Leases the fabric for the address's provider and device, and opens it if nobody else holds a lease. */
    static FabricLease take(Address address, Map<String, String> settings) throws FabricException {
        List<Object> key = List.of(address.provider() + "+" + address.device(), settings);
        synchronized (OPEN) {
            Shared shared = OPEN.get(key);
            if (shared == null) {
                FabricBuilder builder = Fabric.builder().address(address);
                settings.forEach(builder::set);
                shared = new Shared(key, builder.open());
                OPEN.put(key, shared);
            }
            return new FabricLease(shared);
        }
    }

    Fabric fabric() {
        return shared.fabric;
    }

    /** Takes another lease on the same fabric. The two leases are closed independently. */
    FabricLease share() throws FabricException {
        synchronized (OPEN) {
            if (returned) {
                throw new FabricException(Reason.CLOSED, "the server has been closed");
            }
            return new FabricLease(shared);
        }
    }

    @Override
    public void close() {
        synchronized (OPEN) {
            boolean last = !returned && --shared.leases == 0;
            returned = true;
            if (!last) {
                return;
            }
            OPEN.remove(shared.key);
        }
        try {
            shared.fabric.close();
        } catch (UncheckedIOException _) {
            // Only a connection whose close was interrupted can still lose data here, and that close has thrown.
        }
    }
}
