package weft.provider.scm;

import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * The description of an endpoint that a request or reply carries.
 *
 * @param kind what the endpoint carries; a DAPL peer's is {@code MESSAGE} or {@code DATAGRAM}
 * @param device the device's name, or null from a DAPL peer
 * @param firstPair the same queue pair under the GID that a DAPL peer must use
 * @param mtu the MTU in bytes
 * @param reads how many remote reads and atomics the endpoint serves at once
 * @param port where a datagram endpoint listens, or 0
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record EndpointInfo(
        EndpointKind kind,
        @Nullable String device,
        QueuePairAddress pair,
        QueuePairAddress firstPair,
        int mtu,
        int reads,
        int port,
        byte[] privateData) {
    /** The only device that a DAPL peer can have. */
    private static final String DAPL_DEVICE = "verbs";

    boolean isDapl() {
        return device == null;
    }

    boolean isOn(Device candidate) {
        return candidate.name().equals(device == null ? DAPL_DEVICE : device);
    }

    /** Checks that a reply fits the request. */
    void requireMatch(EndpointKind wanted, Device used) throws FabricException {
        if (!isOn(used)) {
            throw new FabricException(
                    Reason.UNAVAILABLE,
                    isDapl()
                            ? "the peer is a DAPL program; name the device verbs"
                            : "the peer answered on another device");
        }
        if (kind != wanted) {
            throw new FabricException(Reason.PROTOCOL, "the peer answered with a " + kind + " endpoint, not " + wanted);
        }
    }
}
