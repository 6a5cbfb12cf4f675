package weft.provider.scm;

import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * What one side says of itself in a request or reply.
 *
 * @param kind what the endpoint carries; a stock peer's is {@code MESSAGE} or {@code DATAGRAM}
 * @param device the device's name, or null from a stock peer
 * @param pair the queue pair
 * @param firstPair the same as a stock peer must name it
 * @param mtu in bytes
 * @param reads how many remote reads and atomics it serves at once
 * @param port where a datagram endpoint listens, or 0
 * @param privateData the program's
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Offer(
        EndpointKind kind,
        @Nullable String device,
        QueuePairAddress pair,
        QueuePairAddress firstPair,
        int mtu,
        int reads,
        int port,
        byte[] privateData) {
    /** All that a stock peer can have. */
    private static final String STOCK_DEVICE = "verbs";

    boolean isStock() {
        return device == null;
    }

    boolean isOn(Device candidate) {
        return candidate.name().equals(device == null ? STOCK_DEVICE : device);
    }

    /** Checks that a reply fits the request. */
    void requireMatch(EndpointKind wanted, Device used) throws FabricException {
        if (!isOn(used)) {
            throw new FabricException(
                    Reason.UNAVAILABLE,
                    isStock()
                            ? "the peer is a DAPL program; name the device verbs"
                            : "the peer answered on another device");
        }
        if (kind != wanted) {
            throw new FabricException(Reason.PROTOCOL, "the peer answered with a " + kind + " endpoint, not " + wanted);
        }
    }
}
