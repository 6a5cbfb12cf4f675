package weft.provider.support.link;

import java.net.InetSocketAddress;
import weft.device.Device;

/** A protocol's unanswered connection request. Exactly one of its answers is called, on any thread. */
public interface InboundConnection {
    /** The device that would carry the connection. */
    Device device();

    InetSocketAddress remoteAddress();

    /** The peer program's private data. */
    byte[] privateData();

    /** Makes a link that accepts when it is {@linkplain Link#start started}, and that takes over the request's resources. */
    Link accept(Session session, byte[] privateData);

    /** Rejects the request for the program. */
    void reject(byte[] privateData);

    /** Rejects the request for the fabric, because the backlog is full or the listener has been closed. */
    default void refuse() {
        reject(new byte[0]);
    }

    /** The state in the listing. */
    default String state() {
        return "REQUESTED";
    }
}
