package weft.provider.support.link;

import java.net.InetSocketAddress;
import weft.device.Device;

/** A protocol's unanswered connection request. Exactly one of its answers is called, on any thread. */
public interface InboundConnection {
    /** The device that would carry it. */
    Device device();

    /** Who asks. */
    InetSocketAddress remoteAddress();

    /** The peer program's private data. */
    byte[] privateData();

    /** Makes the link that, once {@linkplain Link#start started}, accepts. It comes to own the request's resources. */
    Link accept(Session session, byte[] privateData);

    /** The program says no. */
    void reject(byte[] privateData);

    /** The fabric says no: the backlog is full, or the listener has been closed. */
    default void refuse() {
        reject(new byte[0]);
    }

    /** The state in the listing. */
    default String state() {
        return "REQUESTED";
    }
}
