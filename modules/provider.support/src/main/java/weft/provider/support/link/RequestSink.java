package weft.provider.support.link;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Feature;
import weft.device.Settings;
import weft.fabric.EndpointOptions;

/** A listener as its protocol sees it: where to listen, and where to put the connection requests. Thread-safe. */
public interface RequestSink {
    /** The devices to serve on, best first. */
    List<Device> candidates();

    /** Returns the {@link #candidates} whose adapter at an address connects from exchanged addresses. If none does, throws the first one's cause. */
    default List<Device> candidatesAt(InetAddress local) throws DeviceException {
        List<Device> serving = new ArrayList<>();
        DeviceException first = null;
        for (Device device : candidates()) {
            try {
                if (!device.adapter(local).offers(Feature.EXCHANGED_ADDRESSES)) {
                    throw new DeviceException(
                            Fault.UNAVAILABLE,
                            "this provider cannot run on an iWARP adapter; use rsocket, o2ib or the tcp device");
                }
                serving.add(device);
            } catch (DeviceException e) {
                first = first == null ? e : first;
            }
        }
        if (serving.isEmpty()) {
            throw Objects.requireNonNull(first);
        }
        return List.copyOf(serving);
    }

    /** The options of the endpoints to come. The protocol turns away requests for another kind. */
    EndpointOptions options();

    /** The fabric's settings, overridden by those options. */
    Settings settings();

    /**
     * Queues a request for the program, or {@linkplain InboundConnection#refuse refuses} it.
     *
     * @return an action that withdraws the request when the peer gives up. A program that holds the request may still answer
     */
    Runnable offer(InboundConnection incoming);

    /** Closes the listener, because the protocol can no longer listen. */
    void close();
}
