package weft.provider.support.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import weft.device.Device;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.SharedReceives;
import weft.provider.support.progress.ProgressQueue;

/**
 * One provider's part of a fabric. Its links are {@link StreamLink}s or {@link MessageLink}s, as the provider's own kind of
 * endpoint says. Thread-safe.
 */
public interface Protocol {

    /** Makes the link of an outgoing connection on the session's device, to be {@linkplain Link#start started}. */
    Link connect(Session session, InetSocketAddress remote, byte[] privateData);

    /** Starts to listen, and to {@linkplain RequestSink#offer offer} what arrives. */
    BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException;

    /** Opens a datagram endpoint on the first of these devices that has the address. */
    default DatagramEndpoint bind(
            InetSocketAddress local, List<Device> devices, ProgressQueue queue, EndpointOptions options)
            throws IOException {
        throw new UnsupportedOperationException("this provider has no datagrams");
    }

    /** See {@link Fabric#createSharedReceives}. */
    default SharedReceives createSharedReceives(ProgressQueue queue, int depth) throws IOException {
        throw new UnsupportedOperationException("this provider has no shared receives");
    }

    /** See {@link Fabric#extension}. */
    default <T> Optional<T> extension(Class<T> type) {
        return Optional.empty();
    }

    /** Called once, when every member has left the fabric and before its devices close. */
    default void close() {}
}
