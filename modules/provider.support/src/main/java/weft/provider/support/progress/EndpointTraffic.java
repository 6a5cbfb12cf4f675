package weft.provider.support.progress;

import java.util.function.BooleanSupplier;
import weft.fabric.Address;
import weft.provider.support.common.TrafficTotals;

/**
 * Reads an endpoint's counts out of its operation queues. It takes no lock, which would cost the queue's owner a barrier,
 * so two figures may be a few operations apart.
 */
public final class EndpointTraffic extends TrafficTotals.Source {
    private final OperationQueue sends;
    private final OperationQueue receives;
    private final boolean hasMessages;
    private final BooleanSupplier connected;

    public EndpointTraffic(
            long id,
            Address address,
            OperationQueue sends,
            OperationQueue receives,
            boolean hasMessages,
            BooleanSupplier connected) {
        super(id, address);
        this.sends = sends;
        this.receives = receives;
        this.hasMessages = hasMessages;
        this.connected = connected;
    }

    @Override
    public long read(TrafficTotals.Figure figure) {
        return switch (figure) {
            case CONNECTIONS_OPEN -> connected.getAsBoolean() ? 1 : 0;
            case BYTES_SENT -> sends.bytes;
            case BYTES_RECEIVED -> receives.bytes;
            case MESSAGES_SENT -> hasMessages ? sends.messages : 0;
            case MESSAGES_RECEIVED -> hasMessages ? receives.messages : 0;
            case BYTES_WRITTEN -> sends.bytesWritten;
            case BYTES_READ -> sends.bytesRead;
            case SENDS_PENDING -> Math.clamp(sends.pending(), 0, sends.depth());
            case RECEIVES_PENDING -> Math.clamp(receives.pending(), 0, receives.depth());
            case SENDS_REFUSED -> sends.refusals;
            case RECEIVES_REFUSED -> receives.refusals;
        };
    }
}
